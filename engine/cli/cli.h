#pragma once

#include "engine/stage/stage.h"

/* The whole program, given what it can do. Returns the exit status. */
int cli_main(const Catalog *catalog, int argc, char **argv);
