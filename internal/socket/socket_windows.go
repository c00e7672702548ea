package socket

import "os"

// Both the home folder and the temporary one lie in the user's profile, whose access list keeps other users out.

func tempDir() string { return os.TempDir() }

func makePrivate(string) error { return nil }
