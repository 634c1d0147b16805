package golang

import (
	"go/build"
	"go/token"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxNameBytes = 100 // leaves room for suffixes in a file name

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// PackageName turns a recipe's name into one that serves as a Go package's name, as part of a C
// identifier, and as the stem of files that the go command compiles on every platform.
func PackageName(recipe string) string {
	name := notAlphanumeric.ReplaceAllString(strings.ToLower(recipe), "_")
	name = strings.Trim(name[:min(len(name), maxNameBytes)], "_")
	switch {
	case name == "":
		return "kernel"
	case unicode.IsDigit(rune(name[0])):
		name = "kernel_" + name
	}
	// The go command ignores package documentation, and cannot import main or init.
	special := slices.Contains([]string{"main", "init", "documentation"}, name)
	if special || token.IsKeyword(name) || strings.HasSuffix(name, "_test") || namesPlatform(name) {
		name += "_kernel"
	}
	return name
}

// namesPlatform reports whether a file of this stem is built for one system or processor only.
func namesPlatform(stem string) bool {
	nowhere := build.Context{
		GOOS:   "none",
		GOARCH: "none",
		OpenFile: func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("package p")), nil
		},
	}
	matches, err := nowhere.MatchFile("", stem+".go")
	return err != nil || !matches
}

// fieldNames gives each name a distinct exported identifier. Names that would share one are
// numbered in sorted order, so that reordering a recipe never swaps two fields.
func fieldNames(names []string) map[string]string {
	fields := map[string]string{}
	uses := map[string]int{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		field := camelCase(name)
		uses[field]++
		if n := uses[field]; n > 1 {
			field += "_" + strconv.Itoa(n) // camelCase yields no underscore, so this is free
		}
		fields[name] = field
	}
	return fields
}

func camelCase(name string) string {
	var field []rune
	startsWord := true
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			startsWord = true
			continue
		}
		if startsWord {
			r = unicode.ToUpper(r)
		}
		field, startsWord = append(field, r), false
	}
	if !token.IsExported(string(field)) {
		return "X" + string(field)
	}
	return string(field)
}
