#include "options.h"

#include "support.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char usage[] =
    "Usage: lapilli-bench ROUTINE... [OPTION...]\n"
    "       lapilli-bench --cases [PREFIX...] [OPTION...]\n"
    "Times routines, checks their results and times the peer. Lists run in every combination.\n"
    "\n"
    "  -n SIZES             the order (1024). SIZES is a list of numbers and ranges:\n"
    "                       100,200:1000:200 adds 200 each time, and 256:8192 doubles\n"
    "  -k SIZES             the depth (n), the right-hand sides (potrs, posv, getrs, gesv,\n"
    "                       gels: 1), or how many of the lowest eigenvalues (heev, hegv: n)\n"
    "  -m SIZES             the rows, for gemm, getrf, geqrf, ungqr, unmqr, gels and gesvd (n)\n"
    "  -b, --batch SIZES    the members of a batch (1)\n"
    "      --batch-bytes SIZE   in place of -b: as many m x n members as fill SIZE, such as\n"
    "                       256MB, but from 300 to 4,000,000\n"
    "  -t, --type LETTERS   any of s, d, c, z (d)\n"
    "  -u, --uplo LETTERS   l for lower, u for upper (l)\n"
    "  -s, --side LETTERS   l for left, r for right (l)\n"
    "      --order LETTERS  c for column-major, r for row-major (c)\n"
    "      --fraction F     for heev and hegv: the lowest F n eigenvalues, in place of -k\n"
    "      --values         for heev, hegv, gesvd, geev and unev: no vectors\n"
    "      --host           keep the operands in pageable host memory\n"
    "      --memory-limit SIZE  what a call may take on each device, such as 5GiB or 800MB\n"
    "      --once           for posv in double: one run on host operands, with no second copy\n"
    "\n"
    "      --cases          run the named cases instead: all, or those with a PREFIX;\n"
    "                       NAME$ is that case alone\n"
    "  -d, --device NAME    cpu, cuda:N or a list such as cuda:0,cuda:1\n"
    "                       ($LAPILLI_DEVICE, else the first GPU, else the CPU)\n"
    "  -r, --repeats COUNT  the timed runs (up to 51, by the length of a call)\n"
    "      --patience SECONDS   without -r: no further run once the runs add up to this (10)\n"
    "      --check-members COUNT  check so many members of a batch, evenly spaced (all)\n"
    "      --no-peer        leave the peer out\n"
    "      --peer-once      run a slow peer just once, with no warm-up\n"
    "  -o, --output FILE    also write the results as tab-separated values\n"
    "\n"
    "Exits with 1 if a result is wrong or over the limit, and with 2 if it cannot run.\n"
    "Routines:";

static _Noreturn void show_help(void)
{
    fputs(usage, stdout);
    for (const routine *r = routines; r->name; r++)
        printf(" %s", r->name);
    putchar('\n');
    exit(0);
}

static void add_value(sweep *s, int64_t value)
{
    if (s->count == MAX_VALUES)
        die("a list may hold %d values at most", MAX_VALUES);
    s->values[s->count++] = value;
}

/* Reads a number at *cursor, and moves past it. */
static int64_t read_number(const char **cursor, const char *argument)
{
    char *end;
    long long number = strtoll(*cursor, &end, 10);
    if (number < 1 || number > INT32_MAX)
        die("'%s' needs numbers from 1 to %d", argument, INT32_MAX);
    *cursor = end;
    return number;
}

static bool skip(const char **cursor, char separator)
{
    bool present = **cursor == separator;
    *cursor += present;
    return present;
}

static void parse_sizes(sweep *s, const char *argument)
{
    const char *cursor = argument;
    do {
        int64_t first = read_number(&cursor, argument);
        int64_t last = skip(&cursor, ':') ? read_number(&cursor, argument) : first;
        int64_t step = skip(&cursor, ':') ? read_number(&cursor, argument) : 0;
        if (last < first)
            die("a range in '%s' ends before it starts", argument);
        for (int64_t size = first; size <= last; size += step ? step : size)
            add_value(s, size);
    } while (skip(&cursor, ','));
    if (*cursor)
        die("'%s' is not a list such as 100,200:1000:200", argument);
}

/* The library's enumerators are the capitals of these letters. */
static void parse_letters(sweep *s, const char *argument, const char *allowed)
{
    for (const char *letter = argument; *letter; letter++) {
        if (strchr(allowed, tolower((unsigned char)*letter)))
            add_value(s, toupper((unsigned char)*letter));
        else if (*letter != ',')
            die("'%s' may hold only the letters '%s'", argument, allowed);
    }
}

static int parse_count(const char *argument)
{
    const char *cursor = argument;
    int64_t count = read_number(&cursor, argument);
    if (*cursor)
        die("'%s' is not a number", argument);
    return (int)count;
}

static double parse_fraction(const char *argument)
{
    char *end;
    double fraction = strtod(argument, &end);
    if (*end || !(fraction > 0 && fraction <= 1))
        die("'%s' is not a fraction above 0 and up to 1, such as 0.1", argument);
    return fraction;
}

static double parse_seconds(const char *argument)
{
    char *end;
    double seconds = strtod(argument, &end);
    if (*end || !(seconds > 0))
        die("'%s' is not a time in seconds above 0, such as 0.02", argument);
    return seconds;
}

static size_t parse_bytes(const char *argument)
{
    char *name;
    double number = strtod(argument, &name);
    for (const byte_unit *unit = byte_units; unit->name; unit++) {
        double bytes = number * (double)unit->bytes;
        if (strcasecmp(*name ? name : "B", unit->name) == 0 && bytes >= 1 && bytes < 0x1p63)
            return (size_t)bytes;
    }
    die("'%s' is not a size such as 5GiB or 800MB", argument);
}

static void check_once(options *o)
{
    do {
        problem p = current_problem(o);
        if (p.routine != find_routine("posv") || p.type != LAPILLI_DOUBLE || p.k * p.batch > 1 ||
            o->repeats > 1)
            die("--once is one run of posv, in double and with one right-hand side");
    } while (next_problem(o));
}

static void parse_routines(sweep *s, char **names)
{
    if (!*names)
        die("name a routine, or --cases; --help lists them");
    for (; *names; names++) {
        const routine *r = find_routine(*names);
        if (!r)
            die("there is no routine '%s'; --help lists them", *names);
        add_value(s, r - routines);
    }
}

void parse_options(options *o, int argc, char **argv)
{
    static const struct option long_options[] = {
        {"batch", required_argument, NULL, 'b'},
        {"batch-bytes", required_argument, NULL, 'B'},
        {"type", required_argument, NULL, 't'},
        {"uplo", required_argument, NULL, 'u'},
        {"side", required_argument, NULL, 's'},
        {"order", required_argument, NULL, 'O'},
        {"fraction", required_argument, NULL, 'F'},
        {"values", no_argument, NULL, 'V'},
        {"host", no_argument, NULL, 'H'},
        {"memory-limit", required_argument, NULL, 'L'},
        {"once", no_argument, NULL, '1'},
        {"peer-once", no_argument, NULL, 'p'},
        {"cases", no_argument, NULL, 'C'},
        {"device", required_argument, NULL, 'd'},
        {"repeats", required_argument, NULL, 'r'},
        {"patience", required_argument, NULL, 'T'},
        {"check-members", required_argument, NULL, 'M'},
        {"no-peer", no_argument, NULL, 'P'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    int letter;
    while ((letter = getopt_long(argc, argv, "n:k:m:b:t:u:s:d:r:o:h", long_options, NULL)) != -1) {
        /* clang-format off */
        switch (letter) {
        case 'n': parse_sizes(&o->sweeps[SIZE_N], optarg); break;
        case 'k': parse_sizes(&o->sweeps[SIZE_K], optarg); break;
        case 'm': parse_sizes(&o->sweeps[SIZE_M], optarg); break;
        case 'b': parse_sizes(&o->sweeps[BATCH_COUNT], optarg); break;
        case 'B': o->batch_bytes = parse_bytes(optarg); break;
        case 't': parse_letters(&o->sweeps[TYPE], optarg, "sdcz"); break;
        case 'u': parse_letters(&o->sweeps[UPLO], optarg, "lu"); break;
        case 's': parse_letters(&o->sweeps[SIDE], optarg, "lr"); break;
        case 'O': parse_letters(&o->sweeps[ORDER], optarg, "cr"); break;
        case 'F': o->fraction = parse_fraction(optarg); break;
        case 'V': o->values_only = true; break;
        case 'H': o->on_host = true; break;
        case 'L': o->memory_limit = parse_bytes(optarg); break;
        case '1': o->once = o->on_host = o->without_peer = true; break;
        case 'p': o->peer_once = true; break;
        case 'C': o->named_cases = true; break;
        case 'd': o->device = optarg; break;
        case 'r': o->repeats = parse_count(optarg); break;
        case 'T': o->patience_seconds = parse_seconds(optarg); break;
        case 'M': o->checked_members = parse_count(optarg); break;
        case 'P': o->without_peer = true; break;
        case 'o': o->output = optarg; break;
        case 'h': show_help();
        default: exit(2); /* getopt has said why */
        }
        /* clang-format on */
    }
    if (o->named_cases && (o->values_only || o->fraction > 0))
        die("a named case fixes which values and vectors it computes");
    if (o->fraction > 0 && o->sweeps[SIZE_K].count)
        die("give either -k or --fraction");
    if (o->batch_bytes && o->sweeps[BATCH_COUNT].count)
        die("give either --batch or --batch-bytes");
    if (o->named_cases && o->checked_members)
        die("a named case checks every member");
    for (sweep *s = o->sweeps + TYPE; s < o->sweeps + PARAMETERS; s++) {
        if (o->named_cases && (s->count || o->on_host || o->memory_limit || o->batch_bytes))
            die("a named case fixes its own sizes, type, layout and memory limit");
        if (!s->count)
            add_value(s, s == &o->sweeps[SIZE_N] ? 1024 : 0);
    }
    if (o->named_cases)
        o->prefixes = argv + optind;
    else
        parse_routines(&o->sweeps[ROUTINE], argv + optind);
    if (o->once)
        check_once(o);
}

static bool matters_to(const routine *r, enum parameter parameter)
{
    switch (parameter) {
    case UPLO:
        return r->traits & HAS_UPLO;
    case SIDE:
        return r->traits & HAS_SIDE;
    case SIZE_K:
        return uses_extent(r, K);
    case SIZE_M:
        return uses_extent(r, M);
    default:
        return true;
    }
}

/* Fewer would leave part of a large GPU idle, and more would only take longer. */
static int64_t members_that_fill(size_t bytes, const problem *p)
{
    const double fewest = 300, most = 4e6;
    const double each = (double)p->m * (double)p->n * (double)lapilli_type_size(p->type);
    return (int64_t)fmin(fmax((double)bytes / each, fewest), most);
}

problem current_problem(const options *o)
{
    int64_t value[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++)
        value[i] = o->sweeps[i].values[o->sweeps[i].position];
    if (o->fraction > 0 && (routines[value[ROUTINE]].traits & SPECTRAL))
        value[SIZE_K] = llround(fmax(1, o->fraction * (double)value[SIZE_N]));
    problem p = with_defaults((problem){
        .routine = &routines[value[ROUTINE]],
        .type = (lapilli_type)value[TYPE],
        .m = value[SIZE_M],
        .n = value[SIZE_N],
        .k = value[SIZE_K],
        .batch = value[BATCH_COUNT],
        .uplo = (lapilli_uplo)value[UPLO],
        .side = (lapilli_side)value[SIDE],
        .row_major = value[ORDER] == 'R',
        .on_host = o->on_host,
        .values_only = o->values_only,
        .memory_limit = o->memory_limit,
    });
    if (o->batch_bytes)
        p.batch = members_that_fill(o->batch_bytes, &p);
    return p;
}

/* An odometer, whose wheels stand still for a routine that they mean nothing to. */
bool next_problem(options *o)
{
    const routine *r = current_problem(o).routine;
    for (int i = PARAMETERS - 1; i >= 0; i--) {
        sweep *s = &o->sweeps[i];
        if (matters_to(r, (enum parameter)i) && ++s->position < s->count)
            return true;
        s->position = 0;
    }
    return false;
}
