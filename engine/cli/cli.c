#include "engine/cli/cli.h"

int cli_main(const Catalog *catalog, int argc, char **argv)
{
    (void)catalog, (void)argc, (void)argv;
    fatal("no command is implemented yet");
}
