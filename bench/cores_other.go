//go:build !linux

package main

import "errors"

func keepToCores(int) error { return errors.New("giving each rank one core needs Linux") }
