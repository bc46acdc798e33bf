#!/bin/bash
# Says where in its slice a worker is. It needs nothing but bash.

echo "I am worker $TPU_WORKER_ID of slice $MEGASCALE_SLICE_ID, of $MEGASCALE_NUM_SLICES slices."
echo "The hosts of my slice are $TPU_WORKER_HOSTNAMES."
