// Computes in goroutines and in C, changes its user id to the same, and runs a child.
package main

/*
__attribute__((noinline)) long hot_in_c(long turns) {
    for (volatile long i = 0; i < turns; i++) {}
    return turns;
}
*/
import "C"

import (
	"fmt"
	"os/exec"
	"syscall"
)

//go:noinline
func hotInGo(turns int) (state uint64) {
	for i := 0; i < turns; i++ {
		state = state*6364136223846793005 + 1
	}
	return
}

func main() {
	results := make(chan uint64)
	for i := 0; i < 4; i++ {
		go func() { results <- hotInGo(100_000_000) + uint64(C.hot_in_c(100_000_000)) }()
	}
	fmt.Println(syscall.Setuid(syscall.Getuid()))
	for i := 0; i < 4; i++ {
		fmt.Println(<-results)
	}
	fmt.Println(exec.Command("true").Run())
}
