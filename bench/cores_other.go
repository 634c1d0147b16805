//go:build !linux

package main

import "errors"

func keepToCores(int) error { return errors.New("keeping to a number of cores needs Linux") }
