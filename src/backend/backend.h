/* The one list of what a device provides. */
#ifndef LAPILLI_BACKEND_H
#define LAPILLI_BACKEND_H

#include "backend/tuning.h"
#include "backend/view.h"

typedef struct device_stream device_stream;
typedef struct device_event device_event;
typedef struct device_kernel device_kernel;

typedef enum memory_kind { PAGEABLE, PINNED, MANAGED, ON_DEVICE } memory_kind;

typedef struct place {
    memory_kind kind;
    int device;      /* where the kind is ON_DEVICE */
    bool is_foreign; /* of a context that our streams are not ordered with */
} place;

/* For i from `first` to `end` - 1, row i of member k is exchanged with the one that
 * with[k * batch_stride + i] names, counting from 1. */
typedef struct exchanges {
    int32_t *with;
    int64_t batch_stride;
    int64_t first, end;
} exchanges;

/* It starts as zeros, and serves one panel after another. */
typedef struct panel_work {
    void *data;
    size_t bytes_each;
} panel_work;

/* The largest real or imaginary part is finite if the entries are. */
typedef enum vector_norm {
    SUM_OF_MAGNITUDES,
    LARGEST_MAGNITUDE,
    LARGEST_PART,
    EUCLIDEAN
} vector_norm;

/* The steps of a condition estimate, between which its vector x is multiplied by an inverse. Each
 * new x is scaled by the root of |A|, which keeps it and its image in range. */
typedef enum estimate_step {
    START_UNIFORM,     /* x = 1 / n */
    TAKE_SIGNS,        /* |x| is the estimate, and x = sign(x); done if it has not grown */
    TAKE_LARGEST,      /* x = the unit vector at its largest entry; done if that is as before */
    START_ALTERNATING, /* x = 1, -(1 + 1 / (n - 1)), ..., up to 2 in magnitude */
    CONCLUDE           /* with 2 |x| / 3n, if that is the larger estimate */
} estimate_step;

/* Each has an entry for each member. Until the last step, `rcond` holds the estimate so far. */
typedef struct estimator {
    const double *a_norm;
    double *rcond;
    int32_t *largest, *done;
} estimator;

/* Powers of two: one for each member, or for each column of each. */
typedef struct exponents {
    int32_t *of;
    bool by_column;
    bool never_zero; /* in scale, a part that would vanish becomes the least subnormal number */
    int spared;      /* large entries keep up to so much of their exponent */
} exponents;

HOST_OR_DEVICE static inline int exponent_to_remove(exponents e, int of_largest)
{
    return of_largest <= 0 ? of_largest : of_largest <= e.spared ? 0 : of_largest - e.spared;
}

HOST_OR_DEVICE static inline int64_t exponent_place(exponents e, int64_t k, int64_t j, int64_t cols)
{
    return e.by_column ? k * cols + j : k;
}

/* In member k, count[k] of the ascending values, from number first[k] on; all of them if these are
 * NULL. The first `skipped` of those are left out. */
typedef struct selection {
    int32_t *first, *count;
    int64_t skipped;
} selection;

/* Singular values up to absolute + relative times the largest count as zero. The values at hand are
 * those of a matrix from which 2^removed[k] was taken out. */
typedef struct cutoff {
    double absolute, relative;
    const int32_t *removed;
} cutoff;

/* For H = I - V T V^H, up to BANDWIDTH wide. P comes as A^H V, and leaves as the one for which
 * H^H A = A - V P^H. With an `overlap` V^H P that is not empty, A is Hermitian, and
 * H^H A H = A - V P^H - P V^H; both are then stored a second time. */
typedef struct band_update {
    matrix v, p, tau, gram;
    matrix overlap, v_again, p_again;
} band_update;

/* A square lower band is L B R^H, where B is real: tridiagonal if the band is that of a Hermitian
 * matrix, whose R is L, and otherwise lower bidiagonal. Column s of `left` gets the reflectors of L
 * that clear column s of the band, end to end below the diagonal, each with its tau in place of its
 * leading 1. Likewise `right`. Either may be empty. */
typedef struct chase {
    bool hermitian;
    matrix band, left, right;
} chase;

/* All the merges of divide and conquer, on the tree of tree.h. A bidiagonal matrix is upper, and
 * has a column of zeros added, so that each node has one more column than rows. */
typedef struct merges {
    int order;
    int64_t members;
    bool hermitian;
    void *records;
} merges;

/* Entry (i, j) of the balanced matrix is A(order[i], order[j]) 2^(exponent[j] - exponent[i]). Each
 * member has as many of both as rows. Without exponents, A is only permuted. */
typedef struct balancing {
    int32_t *order, *exponent;
} balancing;

/* Scaling does not look at the entries that join isolated eigenvalues to the rest. If there are
 * any, exponents stay within this bound, or those entries could dwarf the rest. */
static inline int exponent_bound_if_isolated(lapilli_type type)
{
    return is_single(type) ? 30 : 300;
}

/* The first columns of a square A, up to HESSENBERG_PANEL, are reduced by Q = I - U V^H. The other
 * columns are left as they were, with Y = A U. All four matrices are stored by rows. */
typedef struct hessenberg_panel {
    matrix a, tau, v, u, y;
} hessenberg_panel;

/* H = Z T Z^H, for an H with zeros below its subdiagonal. T replaces H, and Z, which may be empty,
 * multiplies what `z` held. `w` gets the eigenvalues. */
typedef struct schur_form {
    matrix h, z, w;
    bool values_only; /* T need not be finished */
} schur_form;

/* The first member of a batch whose info was not 0, in a call that had nowhere to put it. */
typedef struct failure {
    const void *routine; /* NULL while there is none */
    int64_t member;
    int32_t info;
} failure;

/* What comes with a stream. Its memory is pinned, and lasts until the stream is closed. */
typedef struct stream_facts {
    int device;
    void *native;
    failure *failures; /* FAILURE_SLOTS of them */
} stream_facts;

/* A parameter of a user's kernel, or what it points to. */
typedef struct parameter {
    enum { NO_NUMBER, BOOLEAN, SIGNED_INTEGER, UNSIGNED_INTEGER, REAL_NUMBER } kind;
    bool is_pointer, is_const;
    size_t size, alignment; /* 0 for void and for incomplete types */
} parameter;

typedef struct kernel_source {
    const char *text, *name;
    const char *const *options;
    int option_count;
} kernel_source;

/* A user's kernel, compiled for one architecture. All three arrays are from malloc. */
typedef struct kernel_image {
    char *code, *symbol;
    parameter *parameters;
    int parameter_count;
} kernel_image;

/* A message has room for a compiler's log. */
enum { MESSAGE_BYTES = 8192, MOST_GPUS = 64 };
enum { FAILURE_SLOTS = 2, BOUNCE_SLOTS = 24, BOUNCE_BYTES = 1 << 20, SIGNED_LU_ORDER = 32 };
enum { BANDWIDTH = 32, HESSENBERG_PANEL = 32 };
/* A triangular solve with up to so many columns is bound by memory, and takes each as a vector. */
enum { FEW_COLUMNS = 8 };

#define FORKED_CHILD                                                                               \
    "CUDA does not work in a process made by fork after its parent had used CUDA; start the "      \
    "process with spawn (or exec), or fork before the first use of a GPU"

/* Each function that returns a status leaves the cause of a failure in error(). */
typedef struct backend {
    const char *version; /* LAPILLI_VERSION: this table changes from one to the next */
    const char *name;
    const char *(*error)(void);

    /* ---- Devices and streams ---- */

    lapilli_status (*count_devices)(int *count);
    bool (*is_supported)(int device); /* asked only of GPUs */
    lapilli_status (*describe)(int device, char *text, size_t size);
    tuning (*tuning_for)(device_stream *, lapilli_type);

    /* An urgent stream's work goes before that of others which is also ready. */
    lapilli_status (*open)(device_stream **, int device, bool urgent);
    /* A negative `device` is found from the stream. */
    lapilli_status (*wrap)(device_stream **, int device, void *native);
    /* Waits for the calls that ended on a stream, even if a wrapped one is gone. */
    lapilli_status (*drain)(device_stream *);
    /* Gives up a drained stream. */
    void (*close)(device_stream *);
    stream_facts (*facts)(const device_stream *);
    lapilli_status (*make_current)(device_stream *);

    lapilli_status (*begin_call)(device_stream *, const char *routine, bool *capturing);
    lapilli_status (*end_call)(device_stream *);
    lapilli_status (*sync)(device_stream *);
    /* Holds the later work of `waiter` until the present work of `other` is done. */
    lapilli_status (*wait_for)(device_stream *waiter, device_stream *other);

    /* ---- Events ---- */

    lapilli_status (*create_event)(device_event **, int device);
    lapilli_status (*destroy_event)(device_event *);
    lapilli_status (*record)(device_stream *, device_event *);
    lapilli_status (*wait)(device_stream *, device_event *);
    lapilli_status (*query_event)(device_event *, bool *reached);
    lapilli_status (*sync_event)(device_event *);
    lapilli_status (*elapsed)(device_event *start, device_event *end, double *seconds);

    /* ---- Memory ---- */

    place (*locate)(const void *data);
    /* Whether the operations below take a view with these strides. */
    bool (*takes_layout)(matrix);
    lapilli_status (*allocate)(int device, memory_kind, void **data, size_t bytes);
    lapilli_status (*deallocate)(int device, void *data);
    /* Counts idle scratch as free. */
    lapilli_status (*free_memory)(int device, size_t *bytes);
    /* Scratch comes and goes in the order of the stream. */
    lapilli_status (*take_scratch)(device_stream *, void **data, size_t bytes);
    lapilli_status (*return_scratch)(device_stream *, void *data);
    lapilli_status (*release_idle_scratch)(int device);
    /* Pageable matrices travel through pinned buffers of BOUNCE_BYTES. Threads may use one stream
     * at once for these and for copies, each with slots of its own. */
    lapilli_status (*prepare_bounce)(device_stream *, int slots);
    /* Waits for the work that the stream had when the slot was last marked. */
    lapilli_status (*await_bounce)(device_stream *, int slot, void **data);
    lapilli_status (*mark_bounce)(device_stream *, int slot);

    /* ---- Users' kernels, on GPUs only ---- */

    /* Devices with the same number take the same images. */
    lapilli_status (*architecture)(device_stream *, int *number);
    lapilli_status (*compile)(kernel_source, int architecture, kernel_image *);
    lapilli_status (*load)(device_stream *, const kernel_image *, device_kernel **);
    lapilli_status (*launch)(device_stream *, const device_kernel *, lapilli_grid, void **values);

    /* ---- Operations ----
     * They take whole batches, none empty, in memory that the device can reach. `info` and `veto`
     * have an entry for each member; one with a veto that is not 0 is left alone. */

    lapilli_status (*clear)(device_stream *, void *data, size_t bytes);
    lapilli_status (*copy)(device_stream *, band, matrix from, matrix to, const int32_t *veto);
    lapilli_status (*fill)(device_stream *, band, scalar value, matrix a, const int32_t *veto);
    /* Fills the members whose entry of `info` is not 0 with NaN. */
    lapilli_status (*void_failed)(device_stream *, matrix a, const int32_t *info);
    /* These two write only the entries of `info` for which they find something, and
     * keep the lesser of that and an entry which is not 0. */
    lapilli_status (*find_not_finite)(device_stream *, band, matrix a, int32_t *info);
    lapilli_status (*find_zero)(device_stream *, matrix column, int32_t *info);
    /* Notes the first entry that is not 0 in `slot`, less `base` if it is positive, unless the slot
     * holds a failure already. The entries are those of the members from `begin` on. */
    lapilli_status (*note_failure)(device_stream *, const int32_t *info, int64_t begin,
                                   int64_t count, int32_t base, const void *routine, failure *slot);

    /* A member with a partner out of range becomes NaN. */
    size_t (*exchange_work_bytes)(exchanges, matrix a);
    lapilli_status (*exchange_rows)(device_stream *, exchanges, bool backwards, matrix a,
                                    const int32_t *veto, void *work);
    /* A norm of each column's part, as doubles. A's rows are cut into one piece for each row of
     * `norms`, of ceil(a.rows / norms.rows) rows as far as they last. */
    lapilli_status (*column_norms)(device_stream *, vector_norm, band, matrix a, matrix norms);
    lapilli_status (*estimate)(device_stream *, estimate_step, matrix x, estimator);
    /* The product of a column, which may be empty, negated for each true exchange. With
     * `log_magnitude`, `result` gets only its sign. */
    lapilli_status (*signed_product)(device_stream *, matrix column, exchanges, matrix result,
                                     double *log_magnitude);

    /* From here on, outputs are not conjugated views, and alpha is not 0 in trmm and trsm. */

    /* Acquires what gemm keeps from call to call. cuBLAS may still allocate later: it is given no
     * workspace, so that each graph gets one of its own. */
    lapilli_status (*prepare_gemm)(device_stream *);
    /* C = alpha A B + beta C. A may have no columns. */
    lapilli_status (*gemm)(device_stream *, scalar alpha, matrix a, matrix b, scalar beta, matrix c,
                           const int32_t *veto);
    /* C = alpha A A1^H + beta C on and below the diagonal, where A1 is the top C.cols rows of A.
     * C is square where cholesky_leaf is UNLIMITED, as is A in potrf. */
    lapilli_status (*herk)(device_stream *, double alpha, matrix a, double beta, matrix c,
                           const int32_t *veto);

    /* The size of `work` for the next three, given their output. */
    size_t (*work_bytes)(matrix output);
    /* B = alpha T B and B = alpha T^-1 B. */
    lapilli_status (*trmm)(device_stream *, lapilli_uplo, lapilli_diag, scalar alpha, matrix t,
                           matrix b, const int32_t *veto, void *work);
    lapilli_status (*trsm)(device_stream *, lapilli_uplo, lapilli_diag, scalar alpha, matrix t,
                           matrix b, const int32_t *veto, void *work);
    /* Turns A, the first columns of a lower triangle, into those of its Cholesky factor. Where
     * `info` is still 0, a failing minor is noted there, plus `offset`. */
    lapilli_status (*potrf)(device_stream *, matrix a, int64_t offset, int32_t *info, void *work);

    /* The most columns of A that the next two take at once, which are fewer the taller it is. */
    int64_t (*widest_panel)(device_stream *, matrix a);
    /* The size of a member's `work` for the next two, for all the panels of A. */
    size_t (*panel_work_bytes)(device_stream *, matrix a);
    /* Factors the panel of A that starts at (pivots.first, col), with a column for each pivot, and
     * exchanges the rows in all of A. Where `info` is still 0, a zero pivot is noted there. */
    lapilli_status (*getrf)(device_stream *, matrix a, int64_t col, exchanges pivots, int32_t *info,
                            panel_work);
    /* A is at least as tall as wide. `tau` may be conjugated. */
    lapilli_status (*geqrf)(device_stream *, matrix a, matrix tau, const int32_t *veto, panel_work);

    /* ---- Batches of small matrices ----
     * Each takes whole members, of up to crowd_order rows. They note in `info` what the routines
     * do, and that may be NULL in geqrf_batch. */

    size_t (*batch_work_bytes)(device_stream *, matrix a);
    lapilli_status (*potrf_batch)(device_stream *, matrix a, int64_t offset, int32_t *info,
                                  void *work);
    /* All of lapilli_cholesky's lower case. L is not conjugated, and `info` may hold anything. */
    lapilli_status (*cholesky_batch)(device_stream *, matrix a, matrix l, int32_t *info,
                                     void *work);
    /* Here too, `info` may hold anything. */
    lapilli_status (*getrf_batch)(device_stream *, matrix a, exchanges pivots, int32_t *info,
                                  void *work);
    lapilli_status (*geqrf_batch)(device_stream *, matrix a, matrix tau, int32_t *info);
    /* C = Q C or Q^H C. */
    lapilli_status (*unmqr_batch)(device_stream *, matrix reflectors, matrix tau, bool adjoint,
                                  matrix c, const int32_t *veto);
    /* trsm if it `solves`, and otherwise trmm. */
    lapilli_status (*triangular_batch)(device_stream *, bool solves, lapilli_uplo, lapilli_diag,
                                       scalar alpha, matrix t, matrix b, const int32_t *veto);

    /* These two serve Cholesky QR, on one matrix, and are needed only where tall_rows is limited.
     */

    /* Sets *accepted if *rejected is 0 and the lower Gram matrix is near I; else sets *rejected. */
    lapilli_status (*judge_gram)(device_stream *, matrix gram, int32_t *accepted,
                                 int32_t *rejected);
    /* Q - S = L U in place, for Q up to SIGNED_LU_ORDER, where the signs S keep each pivot at 1 or
     * more. Then tau = -diag(U) S and R = S R. */
    lapilli_status (*signed_lu)(device_stream *, matrix q, matrix tau, matrix r);

    /* ---- Eigenvalues and singular values ----
     * `values` is a real column. Only `scale` and `take_columns` write to a caller's matrix. */

    /* Divides A by the powers of two that bring `largest` into [1, 2), and adds them to `removed`.
     * If one is not finite, the member fails. Members that have failed become zeros. */
    lapilli_status (*normalize)(device_stream *, matrix a, const double *largest, exponents removed,
                                int32_t *info);
    /* A = A 2^(up - down). `down` may be NULL. */
    lapilli_status (*scale)(device_stream *, matrix a, exponents up, const int32_t *down);
    lapilli_status (*find_range)(device_stream *, matrix values, lapilli_range, selection found);
    /* Columns beyond the selection become zeros. */
    lapilli_status (*take_columns)(device_stream *, selection, matrix from, matrix to);
    /* Divides each row of A, which may have no columns, by its entry of the descending `values`, or
     * clears it if that counts as zero. */
    lapilli_status (*divide_rows)(device_stream *, matrix values, cutoff, matrix a, int32_t *rank);

    /* These four take a square A whole, and leave its eigenvectors or U there. `vh` is empty if no
     * vectors are wanted. All that follow them are needed only where their leaves are limited. */
    size_t (*heev_work_bytes)(matrix a, bool with_vectors);
    lapilli_status (*heev)(device_stream *, matrix a, bool with_vectors, matrix values,
                           int32_t *info, void *work);
    size_t (*gesvd_work_bytes)(matrix a, bool with_vectors);
    lapilli_status (*gesvd)(device_stream *, matrix a, matrix values, matrix vh, int32_t *info,
                            void *work);

    /* Copies the reflectors that geqrf left in a panel, with their ones and zeros. */
    lapilli_status (*unpack_reflectors)(device_stream *, matrix panel, matrix v);
    lapilli_status (*finish_update)(device_stream *, band_update);

    /* The two columns of doubles in `diagonals` get B's diagonal and the one below it. */
    size_t (*chase_work_bytes)(device_stream *, matrix band);
    lapilli_status (*chase_bulges)(device_stream *, chase, matrix diagonals, void *work);
    /* Z = L Z or R Z, from a chase's `left` or `right`. */
    size_t (*unchase_work_bytes)(device_stream *, matrix z);
    lapilli_status (*unchase)(device_stream *, matrix reflectors, matrix z, void *work);

    /* Fills the records, and replaces the first column of `diagonals` by the ascending values. */
    size_t (*merges_bytes)(merges);
    lapilli_status (*merge_values)(device_stream *, merges, matrix diagonals);
    /* The real vectors of each merge at a depth, in its rows of `vectors`: the right ones, or for
     * `for_u` the left. Columns beyond the selection become zeros. */
    lapilli_status (*form_merges)(device_stream *, merges, int depth, bool for_u, selection,
                                  matrix vectors);
    /* For each half of each node at a depth, its rows of `product` are its square of `halves` times
     * its rows of `merge`. */
    lapilli_status (*multiply_merges)(device_stream *, int depth, matrix halves, matrix merge,
                                      matrix product);

    /* ---- General eigenproblems ----
     * Matrices are square and normalized, and all are in scratch but `a` in balance and `to`. */

    /* Members that have failed become zeros. A may have entries of any magnitude. */
    size_t (*balance_work_bytes)(matrix a);
    lapilli_status (*balance)(device_stream *, matrix a, matrix balanced, balancing,
                              const int32_t *info, void *work);
    /* Puts the rows back in their first order, in the members that have not failed. */
    lapilli_status (*restore_rows)(device_stream *, balancing, matrix from, matrix to,
                                   const int32_t *info);
    /* Turns left or right eigenvectors of the balanced matrix into those that lapilli_geev gives.
     * In a real `from`, a pair in `w` has the real and imaginary parts of its first vector. */
    lapilli_status (*finish_vectors)(device_stream *, balancing, lapilli_side, matrix w,
                                     matrix from, matrix to);

    /* For A up to the window, stored by columns. `z` gets Q, unless it is empty. */
    size_t (*gehrd_work_bytes)(matrix a);
    lapilli_status (*gehrd)(device_stream *, matrix a, matrix tau, matrix z, void *work);

    size_t (*hseqr_work_bytes)(device_stream *, matrix h, qr_rule);
    lapilli_status (*hseqr)(device_stream *, schur_form, qr_rule, int32_t *info, void *work);

    /* Solves for rows `begin` to `end` - 1 of X, the right eigenvectors of a Schur form T. The rows
     * below are known, and have been taken into account. The last row is the first of the step
     * before, which left it unsolved if it ends a 2 x 2 block. X starts as zeros. */
    size_t (*trevc_work_bytes)(matrix t);
    lapilli_status (*trevc)(device_stream *, matrix t, matrix x, int64_t begin, int64_t end,
                            void *work);

    /* Fails the members whose departure is not within the tolerance. */
    lapilli_status (*judge_unitary)(device_stream *, double *departure, int64_t count,
                                    double tolerance, int32_t *info);
    /* Divides a complex column by its magnitudes. */
    lapilli_status (*take_phases)(device_stream *, matrix w);

    /* The rest is needed only where the window is limited. */

    size_t (*reduce_panel_work_bytes)(device_stream *, matrix a);
    lapilli_status (*reduce_panel)(device_stream *, hessenberg_panel, void *work);

    /* The steps of src/eigen/unitary.c. `cut` has an entry for each member. */
    lapilli_status (*hermitian_part)(device_stream *, matrix a, matrix part);
    lapilli_status (*unfold_circle)(device_stream *, matrix m, matrix cosines, int32_t *cut,
                                    matrix unfolded);
    lapilli_status (*decouple)(device_stream *, matrix m, matrix correction);
} backend;

/* The one symbol that a GPU backend's module exports. */
typedef const backend *backend_entry(void);
#define BACKEND_ENTRY "lapilli_gpu_backend"

#endif
