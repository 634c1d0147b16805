package gen

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
)

// Compiled device code is a pair of files: an archive, and a Go file that links it under a build tag.
var (
	deviceTags  = []string{"cuda", "hip"}
	archiveName = regexp.MustCompile(`^libcclgen_\w+_[0-9a-f]{8}_(cuda|hip)\.a$`)
)

const archiveMagic = "!<arch>"

func (p *Package) library(tag string) string { return p.golang.Symbol + "_" + tag }

// DeviceFiles returns the names of the archive and of the link file for a build tag.
func (p *Package) DeviceFiles(tag string) (archive, link string) {
	return "lib" + p.library(tag) + ".a", p.Stem + "_" + tag + ".go"
}

// LinkFiles returns the files to add to the package so that it links an archive of its device code
// under a build tag. settings identifies how it was compiled, and libraryFlags name the vendor's libraries.
func (p *Package) LinkFiles(tag string, archive []byte, settings string, libraryFlags []string) (Files, error) {
	archiveFile, linkFile := p.DeviceFiles(tag)
	files := Files{archiveFile: archive}
	link, err := p.golang.Link(golang.Archive{
		Tag: tag, File: archiveFile, Hash: files.Hash(), Settings: settings,
		// cgo resolves -L against the package's folder, and unlike ${SRCDIR} takes any path for it.
		Flags: append([]string{"-L.", "-l" + p.library(tag)}, libraryFlags...),
	})
	if err != nil {
		return nil, err
	}
	files[linkFile] = mark(linkFile, p.golang.Manifest.Program.Source, link)
	return files, nil
}

// keepCurrentDeviceCode spares each pair that is whole and was compiled from the package's source.
func (c *Changes) keepCurrentDeviceCode() {
	c.links = map[string][]byte{}
	for _, tag := range deviceTags {
		archiveFile, linkFile := c.Package.DeviceFiles(tag)
		archive, link := c.leftover(archiveFile), c.leftover(linkFile)
		if bytes.Contains(link, []byte(c.Package.golang.DeviceGuard())) &&
			bytes.Contains(link, []byte(Files{archiveFile: archive}.Hash())) {
			c.links[tag] = link
			c.keep(archiveFile, linkFile)
		}
	}
}

// leftover returns the content of a file of the package that is due for removal, or else nil.
func (c *Changes) leftover(name string) []byte {
	name = filepath.Join(c.Dir, name)
	if !slices.Contains(c.Remove, name) {
		return nil
	}
	content, _ := os.ReadFile(name) // what cannot be read is of no use
	return content
}

func (c *Changes) keep(names ...string) {
	c.Remove = slices.DeleteFunc(c.Remove, func(path string) bool {
		return filepath.Dir(path) == c.Dir && slices.Contains(names, filepath.Base(path))
	})
}

// HasDeviceCode reports whether the folder has current device code for a build tag, compiled with
// these settings. Empty settings stand for any.
func (c *Changes) HasDeviceCode(tag, settings string) bool {
	link, ok := c.links[tag]
	return ok && bytes.Contains(link, []byte(settings))
}

// AddDeviceCode adds the result of LinkFiles.
func (c *Changes) AddDeviceCode(files Files) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := c.compareFile(filepath.Join(c.Dir, name), files[name]); err != nil {
			return err
		}
		c.keep(name)
	}
	return nil
}
