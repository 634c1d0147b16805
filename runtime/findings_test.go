//go:build !cuda && !hip

package cclgenrt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	cclgenrt "github.com/cclgen/cclgen/runtime"
)

func TestAHangAmongTheFindingsDecidesTheKind(t *testing.T) {
	err := &cclgenrt.CheckError{Findings: []cclgenrt.Finding{{Rule: "race"}}}
	assert.ErrorIs(t, err, cclgenrt.ErrCheck)
	assert.NotErrorIs(t, err, cclgenrt.ErrHang)

	err.Findings = append(err.Findings, cclgenrt.Finding{Rule: "deadlock", Hang: true})
	assert.ErrorIs(t, err, cclgenrt.ErrHang)
	assert.NotErrorIs(t, err, cclgenrt.ErrCheck)
}
