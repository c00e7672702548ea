// Package golden compares what a test made with a file in the repository, so that changes to it show in review.
// With UPDATE_GOLDEN=1 in the environment it rewrites the files instead. A missing file fails the test.
package golden
