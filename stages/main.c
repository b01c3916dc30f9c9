#include "engine/cli/cli.h"
#include "stages/catalog.h"

int main(int argc, char **argv)
{
    return cli_main(&varve_catalog, argc, argv);
}
