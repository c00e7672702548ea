package home

import (
	"os"
	"path/filepath"
)

// Target returns the file that writing to path would change. It follows links, even those to what does not exist yet.
func Target(path string) string {
	links := 40 // as many as Linux follows; more are a loop
	return target(path, &links)
}

func target(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	dir = target(dir, links)
	path = filepath.Join(dir, filepath.Base(path))
	link, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	if *links--; !filepath.IsAbs(link) {
		link = filepath.Join(dir, link)
	}
	return target(filepath.Clean(link), links)
}

// Within reports whether path, which need not exist, is at or below root once links are followed.
func Within(root, path string) bool {
	relative, err := filepath.Rel(Target(root), Target(path))
	return err == nil && filepath.IsLocal(relative)
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
