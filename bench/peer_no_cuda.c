/* Takes the place of peer_cuda.c in a build without CUDA. */
#include "peer.h"

const peer *cuda_peer_open(lapilli_queue *queue)
{
    (void)queue;
    return NULL;
}

void cuda_peer_close(void) {}

size_t cuda_free_memory(int device)
{
    (void)device;
    return 0;
}
