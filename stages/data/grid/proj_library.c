#include "stages/data/grid/proj_library.h"

#include <pthread.h>

Proj proj;

static void stay_silent(void *context, int level, const char *message)
{
    (void)context, (void)level, (void)message;
}

static void load(void)
{
    void *library = library_open("libproj.so");
    Proj *table = &proj;
    PROJ_FUNCTIONS(LIBRARY_BIND)
}

PJ_CONTEXT *proj_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    PJ_CONTEXT *context = proj.proj_context_create();
    proj.proj_log_func(context, NULL, stay_silent);
    proj.proj_context_set_search_paths(context, 1, (const char *const[]){proj_data_folder});
    proj.proj_context_set_enable_network(context, 0);
    return context;
}
