package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A library's folders often hold other copies of the other libraries, as a toolkit or a conda environment does.
// This file sees to it that the compiler, the linker and the loader take the ones that were found.

// orderDirs lists the libraries' folders, so that none comes before that of a library which it would hide. If they
// hide each other, the library that a variable names wins. The system's folders need no naming at the end.
func orderDirs(libraries []Library) (dirs []string, err error) {
	isSystem := func(l Library) bool { return slices.Contains(LibraryDirs(systemRoot), l.dir()) }
	left := slices.Concat(slices.DeleteFunc(slices.Clone(libraries), isSystem),
		slices.DeleteFunc(slices.Clone(libraries), func(l Library) bool { return !isSystem(l) }))
	for slices.ContainsFunc(left, func(l Library) bool { return !isSystem(l) }) {
		named := slices.DeleteFunc(slices.Clone(left), func(l Library) bool { return l.variable == "" })
		next := firstThatHidesNone(left, left)
		if next == "" {
			next = firstThatHidesNone(left, named)
		}
		if next == "" {
			return nil, fmt.Errorf("the folders of %s and %s each hold another copy of the other's library, so one would be "+
				"ignored; set both to one folder, or one to a folder with only its library", named[0].variable, named[1].variable)
		}
		dirs = append(dirs, next)
		left = slices.DeleteFunc(left, func(l Library) bool { return l.dir() == next })
	}
	return dirs, nil
}

func firstThatHidesNone(candidates, others []Library) (dir string) {
	for _, candidate := range candidates {
		hides := func(other Library) bool {
			file, found := libraryIn(candidate.dir(), other.name)
			return found && !sameFile(file, other.File)
		}
		if !slices.ContainsFunc(others, hides) {
			return candidate.dir()
		}
	}
	return ""
}

func (l Library) dir() string { return filepath.Dir(l.File) }

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// includeFlags makes links in dir, and returns the flags that use them. Both compilers pass their arguments through a
// shell, so they see only paths of our own.
func (g *GPU) includeFlags(dir string, moreDirs []string) (flags []string, err error) {
	// Both put their own folder before any -isystem. So -I gets the libraries' headers, without their neighbours.
	const chosen = "libraries"
	if err := os.Mkdir(filepath.Join(dir, chosen), 0o777); err != nil {
		return nil, err
	}
	flags = []string{"-I" + chosen}
	links := map[string]string{}
	includeDirs := append(slices.Clone(moreDirs), g.Runtime.IncludeDir)
	for _, library := range g.separable() {
		entries, err := os.ReadDir(library.IncludeDir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), library.name) {
				links[filepath.Join(chosen, entry.Name())] = filepath.Join(library.IncludeDir, entry.Name())
			}
		}
		if g.Backend == HIP {
			flags = append(flags, "--system-header-prefix="+library.name)
		}
		includeDirs = append(includeDirs, library.IncludeDir)
	}
	for i, includeDir := range includeDirs {
		if includeDir != systemRoot+"/include" && slices.Index(includeDirs, includeDir) == i {
			link := fmt.Sprintf("include%d", i)
			links[link], flags = includeDir, append(flags, "-isystem", link)
		}
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			return nil, err
		}
	}
	return flags, nil
}
