#pragma once

#include "engine/stage/stage.h"

/* Varve's stages and learners, as the engine is handed them. */
extern const Catalog varve_catalog;
