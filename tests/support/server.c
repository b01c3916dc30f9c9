#include "tests/support/server.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

struct Server {
    Arena *arena;
    Names replies;
    int socket;
    unsigned port;
    pthread_t thread;
    sem_t holding;
    Buffer paths;
};

static void answer(Server *server, int connection, const char *reply)
{
    char request[4096] = "";
    for (size_t size = 0; !strstr(request, "\r\n\r\n");) {
        const ssize_t got = read(connection, request + size, sizeof request - 1 - size);
        if (got <= 0)
            return;
        size += (size_t)got;
    }
    const char *path = request + strlen("GET ");
    buffer_append(&server->paths, path, strcspn(path, " ") + 1);
    const size_t size = strcspn(reply, SERVER_HOLDS);
    send(connection, reply, size, MSG_NOSIGNAL);
    if (reply[size]) {
        sem_post(&server->holding);
        recv(connection, request, 1, 0); /* until the client goes */
    }
}

static void *serve(void *context)
{
    Server *server = context;
    int connection;
    for (size_t turn = 0; (connection = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        answer(server, connection, server->replies.items[turn]);
        close(connection);
        turn += turn + 1 < server->replies.count;
    }
    return NULL;
}

Server *server_start(Arena *arena, const char *const *replies)
{
    setenv("no_proxy", "*", 1);
    Server *server = NEW(arena, Server, 1);
    *server = (Server){.arena = arena,
                       .replies = names_from(replies),
                       .socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    server->replies.items = COPY(arena, const char *, replies, server->replies.count);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    assert_int_equal(bind(server->socket, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(server->socket, 16), 0);
    assert_int_equal(getsockname(server->socket, (struct sockaddr *)&address, &size), 0);
    server->port = ntohs(address.sin_port);
    sem_init(&server->holding, 0, 0);
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
    return server;
}

void server_wait_until_holding(Server *server)
{
    enum { PATIENCE_SECONDS = 60 };
    assert_int_equal(
        sem_timedwait(&server->holding, &(struct timespec){.tv_sec = time(NULL) + PATIENCE_SECONDS}), 0);
}

const char *server_stop(Server *server)
{
    shutdown(server->socket, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->socket);
    return buffer_finish(&server->paths, server->arena);
}

const char *server_url(const Server *server, const char *path)
{
    return text_format(server->arena, "http://127.0.0.1:%u%s", server->port, path);
}

const char *reply_with(Arena *arena, const char *body)
{
    return text_format(arena, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                       strlen(body), body);
}

const char *reply_status(Arena *arena, int status, const char *headers)
{
    return text_format(arena, "HTTP/1.1 %d Status\r\nConnection: close\r\nContent-Length: 0\r\n%s\r\n",
                       status, headers);
}
