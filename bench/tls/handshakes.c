// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Makes full TLS handshakes with a server on this machine's loopback interface, each followed by
 * one HTTP request. Prints "running" after the first, goes on until COUNT are done and its
 * standard input has ended, and then prints the results as one JSON object.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_CLIENTS = 256,
    MAX_HANDSHAKES = 1000000,
    MAX_FAILURES = 100,
    TIMEOUT_SECONDS = 120,
};

static SSL_CTX *tls;
static uint16_t port;
static long wanted;
static atomic_bool input_ended;
static atomic_long started, completed, failed;
static double latencies[MAX_HANDSHAKES];

/* What the first handshake negotiated. */
static const char *protocol = "", *cipher = "", *signature = "";

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool connect_to_server(int socket_fd)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    const int on = 1;

    return setsockopt(socket_fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0 &&
           setsockopt(socket_fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0 &&
           connect(socket_fd, (const struct sockaddr *)&address, sizeof(address)) == 0;
}

/* In TLS 1.3 only an answer shows that the server, too, finished the handshake. */
static bool fetch_page(SSL *connection)
{
    static const char request[] = "GET / HTTP/1.0\r\n\r\n";
    char answer[4096] = "";

    if (SSL_write(connection, request, sizeof(request) - 1) <= 0 ||
        SSL_read(connection, answer, sizeof(answer) - 1) <= 0 ||
        strncmp(answer + strlen("HTTP/1.x"), " 200 ", strlen(" 200 ")) != 0)
        return false;
    while (SSL_read(connection, answer, sizeof(answer)) > 0)
        continue;
    return true;
}

static void announce(SSL *connection)
{
    int type;

    protocol = SSL_get_version(connection);
    cipher = SSL_get_cipher_name(connection);
    signature = SSL_get_peer_signature_type_nid(connection, &type) ? OBJ_nid2sn(type) : "none";
    puts("running");
    fflush(stdout);
}

static void visit(void)
{
    const double start = now();
    const int socket_fd = socket(AF_INET, SOCK_STREAM, 0);
    SSL *connection = SSL_new(tls);
    const bool shaken = socket_fd >= 0 && connection && connect_to_server(socket_fd) &&
                        SSL_set_fd(connection, socket_fd) && SSL_connect(connection) == 1;
    const double latency = now() - start;

    if (shaken && fetch_page(connection)) {
        const long index = completed++;

        latencies[index] = latency;
        if (index == 0)
            announce(connection);
    } else if (failed++ == 0) {
        perror(shaken ? "the first failure, in a request" : "the first failure, in a handshake");
        ERR_print_errors_fp(stderr);
    }
    ERR_clear_error();
    SSL_free(connection);
    if (socket_fd >= 0)
        close(socket_fd);
}

static void *client(void *unused)
{
    for (long n = started++; n < MAX_HANDSHAKES && failed < MAX_FAILURES; n = started++) {
        if (n >= wanted && input_ended)
            break;
        visit();
    }
    return unused;
}

static void *watch_input(void *unused)
{
    char byte;

    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    input_ended = true;
    return unused;
}

/* `settings` are pairs of an SSL_CONF_cmd(3) command and its value. */
static bool configure(char **settings)
{
    SSL_CONF_CTX *conf = SSL_CONF_CTX_new();
    bool ok;

    tls = SSL_CTX_new(TLS_client_method());
    ok = tls && conf;
    if (ok) {
        SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
        SSL_CONF_CTX_set_flags(conf, SSL_CONF_FLAG_FILE | SSL_CONF_FLAG_CLIENT |
                                         SSL_CONF_FLAG_CERTIFICATE | SSL_CONF_FLAG_SHOW_ERRORS);
        SSL_CONF_CTX_set_ssl_ctx(conf, tls);
    }
    for (; ok && settings[0]; settings += 2)
        ok = SSL_CONF_cmd(conf, settings[0], settings[1]) == 2;
    ok = ok && SSL_CONF_CTX_finish(conf);
    SSL_CONF_CTX_free(conf);
    return ok;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    const long clients = argc >= 4 && argc % 2 == 0 ? strtol(argv[2], NULL, 10) : 0;
    pthread_t threads[MAX_CLIENTS];
    pthread_t watcher;

    if (clients < 1 || clients > MAX_CLIENTS) {
        fprintf(stderr, "usage: %s PORT CLIENTS COUNT [SSL_CONF-COMMAND VALUE]...\n", argv[0]);
        return 2;
    }
    port = (uint16_t)strtol(argv[1], NULL, 10);
    wanted = strtol(argv[3], NULL, 10);
    signal(SIGPIPE, SIG_IGN);
    if (!configure(argv + 4) || pthread_create(&watcher, NULL, watch_input, NULL) != 0) {
        ERR_print_errors_fp(stderr);
        return 1;
    }

    const double start = now();
    for (long i = 0; i < clients; i++)
        if (pthread_create(&threads[i], NULL, client, NULL) != 0)
            return 1;
    for (long i = 0; i < clients; i++)
        pthread_join(threads[i], NULL);
    const double seconds = now() - start;

    qsort(latencies, (size_t)completed, sizeof(*latencies), by_value);
    printf("{\"completed\": %ld, \"failed\": %ld, \"seconds\": %.6f, \"p95_seconds\": %.6f, "
           "\"protocol\": \"%s\", \"cipher\": \"%s\", \"signature\": \"%s\"}\n",
           (long)completed, (long)failed, seconds, latencies[completed * 95 / 100], protocol,
           cipher, signature);
    return 0;
}
