// Command stuck starts two ranks on the devices of driver.c, gives each two workers, and waits for its deadline.
package main

import "C"

import (
	"context"
	"errors"
	"fmt"
	"time"

	cclgenrt "github.com/cclgen/cclgen/runtime"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	err := cclgenrt.Start(ctx, 2, func(ctx context.Context, rank *cclgenrt.Rank) error {
		if _, err := rank.NewWorkers(ctx, 2); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	})
	fmt.Printf("hang %t: %v\n", errors.Is(err, cclgenrt.ErrHang), err)
}
