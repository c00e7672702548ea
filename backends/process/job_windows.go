package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job is a job object whose processes the system ends when its only handle, ours, closes.
type job struct {
	mu     sync.Mutex
	handle windows.Handle // 0 once closed
}

// startInJob starts cmd, which must be set to start suspended, and lets it run once it is in a new job.
func startInJob(cmd *exec.Cmd, detach bool) (*job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	j := &job{handle: handle}
	if err := cmd.Start(); err != nil {
		j.end()
		return nil, err
	}
	var adoptErr error
	err = cmd.Process.WithHandle(func(process uintptr) { adoptErr = j.adopt(windows.Handle(process), detach) })
	if err = errors.Join(err, adoptErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		j.end()
		return nil, fmt.Errorf("put %s in a job object: %w", cmd.Path, err)
	}
	return j, nil
}

func (j *job) adopt(process windows.Handle, detach bool) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if detach {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
	}
	_, err := windows.SetInformationJobObject(j.handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := windows.AssignProcessToJobObject(j.handle, process); err != nil {
		return err
	}
	// os/exec keeps no handle of the first thread, so ResumeThread cannot be used.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// end kills the job's processes, waits for them and closes the job.
func (j *job) end() {
	_ = windows.TerminateJobObject(j.handle, 1)
	j.waitEmpty(killAfter)
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = windows.CloseHandle(j.handle)
	j.handle = 0
}

// waitEmpty returns when the job has no process left, or after limit.
func (j *job) waitEmpty(limit time.Duration) {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(pollEvery) {
		if pids, err := j.pids(); err == nil && len(pids) == 0 {
			return
		}
	}
}

func (j *job) pids() ([]uintptr, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.handle == 0 {
		return nil, os.ErrProcessDone
	}
	list := new(struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		assigned, listed uint32
		pids             [1024]uintptr
	})
	err := windows.QueryInformationJobObject(j.handle, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	if err != nil && !errors.Is(err, windows.ERROR_MORE_DATA) {
		return nil, err
	}
	return list.pids[:list.listed], nil
}

// memory adds up the working sets of the job's processes.
func (j *job) memory() (int64, error) {
	pids, err := j.pids()
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	var total int64
	for _, pid := range pids {
		process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
		if err != nil {
			continue // it has just ended
		}
		var counters struct { // PROCESS_MEMORY_COUNTERS
			_             [2]uint32
			_, workingSet uintptr
			_             [6]uintptr
		}
		_, _, _ = query.Call(uintptr(process), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
		_ = windows.CloseHandle(process)
		total += int64(counters.workingSet)
	}
	return total, err
}
