/* A web server on loopback that gives the replies it was told to, in order, one to a connection. */
#pragma once

#include "tests/support/test.h"

typedef struct Server Server;

/* Each reply is sent as it is, headers and all; the last is repeated. A reply that ends in SERVER_HOLDS
 * leaves its connection open and silent. Proxies are turned off for this process and its children. */
#define SERVER_START(arena, ...) server_start(arena, (const char *const[]){__VA_ARGS__, NULL})
#define SERVER_HOLDS "\a"
Server *server_start(Arena *arena, const char *const *replies);
void server_wait_until_holding(Server *server);
/* Returns the paths that were asked for, each followed by a space. */
const char *server_stop(Server *server);
const char *server_url(const Server *server, const char *path);

const char *reply_with(Arena *arena, const char *body);
/* `headers` is empty, or lines that each end in \r\n. */
const char *reply_status(Arena *arena, int status, const char *headers);
