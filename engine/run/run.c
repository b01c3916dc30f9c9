#include "engine/run/run.h"

#include "engine/cache/litter.h"
#include "engine/run/schedule.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The second pass mends damage; a third is for more that was done meanwhile. */
enum { MOST_PASSES = 3 };
static const double TICK_SECONDS = 0.1;

static atomic_int stop_signal;

static void ask_to_stop(int signal)
{
    atomic_store(&stop_signal, signal);
}

int run_stop_signal(void)
{
    return atomic_load(&stop_signal);
}

/* Every write is aside and renamed, so there is nothing to unwind: the quickest safe way to stop is to end.
 */
static void wait_for_pool(const Pass *pass)
{
    while (!pool_wait(pass->pool, TICK_SECONDS) && !atomic_load(&stop_signal))
        progress_tick(pass->progress);
    const size_t kept = progress_close(pass->progress);
    if (atomic_load(&stop_signal)) {
        fprintf(stderr, "varve: interrupted; %zu finished task%s kept, and the next run goes on from there\n",
                kept, kept == 1 ? " is" : "s are");
        _exit(128 + atomic_load(&stop_signal));
    }
}

typedef struct {
    const Run *run;
    Harvest harvest;
    void *context;
    Error *err;
    bool ok;
} Harvesting;

static void call_harvest(void *context)
{
    Harvesting *job = context;
    job->ok = !job->harvest || job->harvest(job->run, job->context, job->err);
}

static void warn_of_large_tasks(const Run *run, const Budget *budget)
{
    for (size_t i = 0; budget && i < run->plan->stages.count; i++)
        if (budget_need(budget, i) > run->memory)
            fprintf(stderr,
                    "warning: %s: one task alone took %.0f MB, which is more than --memory; fewer threads "
                    "(-j) may lower that\n",
                    run->plan->stages.items[i]->name, (double)budget_need(budget, i) / 1e6);
}

static void run_pass(Run *run, Pool *pool, Harvesting *harvesting)
{
    const size_t count = run->plan->tasks.count;
    const TaskResult *before = run->results;
    run->results = NEW(run->arena, TaskResult, count);
    const Pass pass = {.run = run,
                       .pool = pool,
                       .progress = progress_create(run->arena, run),
                       .budget = run->memory ? budget_create(run->arena, run->memory, run->plan->stages.count)
                                             : NULL,
                       .verify = before != NULL};
    schedule_tasks(pass);
    wait_for_pool(&pass);
    warn_of_large_tasks(run, pass.budget);
    for (size_t i = 0; before && i < count; i++)
        if (before[i].state == TASK_RAN && run->results[i].state == TASK_CACHED)
            run->results[i].state = TASK_RAN;
    if (pass.verify)
        atomic_store(&run->store->damaged, false);
    pool_submit(pool, call_harvest, harvesting);
    wait_for_pool(&pass);
}

static bool makes_anything(const Run *run)
{
    for (size_t i = 0; i < run->plan->stages.count; i++)
        if (run->modes[i] == STAGE_RUN)
            return true;
    return false;
}

/* What a mapped file gives in place of a failed read. */
static void file_was_lost(int number)
{
    (void)number;
    static const char message[] =
        "varve: a file was cut short or lost while in use; finished tasks are kept, so run again\n";
    const ssize_t ignored = write(STDERR_FILENO, message, sizeof message - 1);
    (void)ignored;
    _exit(1);
}

bool run_execute(Run *run, Harvest harvest, void *context, Error *err)
{
    /* Left in place afterwards, so that the brief renaming of results is not cut in half. */
    const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGBUS, file_was_lost);
    signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files is then an error like a full disk */

    Error unwritable; /* is reported by the first task that needs to write */
    Lease *lease = makes_anything(run) ? lease_take(run->store, LEASE_RUN, &unwritable) : NULL;
    if (lease)
        litter_clear(run->store, lease);
    run->values = values_create(run->arena, run->store);
    run->results = NULL;
    Pool *pool = pool_create(run->threads);
    Harvesting harvesting = {run, harvest, context, err, false};
    for (size_t pass = 0; pass < MOST_PASSES; pass++) {
        run_pass(run, pool, &harvesting);
        if (!atomic_load(&run->store->damaged))
            break;
        fputs("varve: part of the cache is missing or altered; checking all of it\n", stderr);
    }
    pool_destroy(pool);
    lease_give_up(lease);
    return harvesting.ok;
}

size_t run_count(const Run *run, TaskState state)
{
    size_t count = 0;
    for (size_t i = 0; i < run->plan->tasks.count; i++)
        count += run->results[i].state == state &&
                 run->modes[run->plan->tasks.items[i].stage->position] == STAGE_RUN;
    return count;
}
