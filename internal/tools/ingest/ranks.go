package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/cclgen/cclgen/runtime/result"
)

// MostRanks is above the size of any job. A range that reaches it is open.
const MostRanks = 1 << 20

// counts is a range of rank counts. It is empty if least is above most.
type counts struct{ least, most int }

var anyCount = counts{1, MostRanks}

func (c counts) isEmpty() bool { return c.least > c.most }

func (c counts) has(n int) bool { return c.least <= n && n <= c.most }

func (c counts) and(other counts) counts {
	return counts{max(c.least, other.least), min(c.most, other.most)}
}

func (c counts) String() string {
	switch {
	case c.least == c.most:
		return fmt.Sprint(c.least)
	case c.most == MostRanks:
		return fmt.Sprintf("%d or more", c.least)
	}
	return fmt.Sprintf("%d to %d", c.least, c.most)
}

// counts gives those at which the collective would print these figures.
func (m *measure) counts(collective string) counts {
	fitting := anyCount
	if block := m.Count * elementSize(m.Type); block > 0 && result.HasBlocks(collective) {
		fitting = fitting.and(counts{int((m.Bytes + block - 1) / block), int(m.Bytes / block)})
	}
	if len(m.Samples) == 0 || collective == "" {
		return fitting
	}
	algBW := m.algBW
	if result.HasBlocks(collective) && m.algBW == m.busBW && fitting.least == fitting.most && m.time.value > m.time.rounding {
		algBW = between(m.kilobytes().over(m.time)) // see algBWIsBusBW
	}
	low, high := m.busBW.over(algBW)
	factor := func(i int) float64 { return result.BusFactor(collective, i+1) } // it never falls
	return fitting.and(counts{
		1 + sort.Search(MostRanks, func(i int) bool { return factor(i) >= low }),
		sort.Search(MostRanks, func(i int) bool { return factor(i) > high }),
	})
}

// counts gives those that all the run's rows allow. A few rows that fit none of them are damaged, and have no say.
func (r *run) counts(collective string) counts {
	fitting, strays := anyCount, 0
	preciseFirst := func(a, b measure) int { return cmp.Compare(b.algBW.value, a.algBW.value) }
	for _, m := range slices.SortedStableFunc(slices.Values(r.measures), preciseFirst) {
		if both := fitting.and(m.counts(collective)); !both.isEmpty() {
			fitting = both
		} else if strays++; strays > len(r.measures)/8 {
			return both
		}
	}
	return fitting
}

// rankCount believes the list of devices if it looks whole and the figures allow it. Otherwise the figures must
// leave one count, or the user must give it.
func (r *run) rankCount(test string, given int) (int, error) {
	fitting := r.counts(collectiveOf(test))
	if fitting.isEmpty() {
		return 0, fmt.Errorf("its figures fit %s on no one number of ranks; if several runs are mixed in it, give each its own table", test)
	}
	for _, stated := range r.devices.stated() {
		if fitting.has(stated) {
			if given != 0 && given != stated && fitting.has(given) {
				r.note("it lists %d ranks, so --ranks does not apply", stated)
			}
			return stated, nil
		}
	}
	if likely := r.devices.narrow(fitting); !likely.isEmpty() {
		fitting = likely
	}
	switch {
	case fitting.least == fitting.most:
		r.note("its list of devices is missing or not whole, and its figures give a rank count of %d", fitting.least)
		if given != 0 && given != fitting.least {
			r.note("--ranks %d does not apply to it", given)
		}
		return fitting.least, nil
	case fitting.has(given):
		return given, nil
	case given != 0:
		return 0, fmt.Errorf("--ranks %d does not fit its figures, which are those of %s on %v ranks", given, test, fitting)
	}
	return 0, fmt.Errorf("its list of devices is missing or not whole, and its figures fit %s on %v ranks; give the count with --ranks",
		test, fitting)
}
