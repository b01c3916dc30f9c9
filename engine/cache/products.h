/* A task's tables, attachments and files, which are stored together as one object. */
#pragma once

#include "engine/cache/store.h"
#include "engine/stage/stage.h"

void product_save(const Product *product, Writer *to);
/* See stage_products(). */
bool products_gather(Store *store, Arena *arena, Members members, Products *out, Error *err);
