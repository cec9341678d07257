#include <lapilli.h>
#include <stdio.h>

int main(void)
{
    double a[] = {4, 2, 2, 2}, b[] = {8, 6};
    lapilli_queue *queue;
    if (lapilli_queue_create(&queue, NULL) ||
        lapilli_posv(queue, LAPILLI_LOWER, lapilli_matrix_of(a, 2, 2, 2),
                     lapilli_matrix_of(b, 2, 1, 2), NULL) ||
        lapilli_queue_destroy(queue)) {
        fprintf(stderr, "%s\n", lapilli_last_error());
        return 1;
    }
    return !(b[0] == 1 && b[1] == 2);
}
