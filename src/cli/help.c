/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "help.h"

#include "settings.h"

#include <stdio.h>

enum { HELP_COLUMN = 30 };

static void print_option(const struct rr_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

    column += printf("--%s", option->name);
    if (option->value)
        column += printf(" %s", option->value);
    if (column > HELP_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    for (const char *c = option->help; *c; c++) {
        putchar(*c);
        if (*c == '\n')
            printf("%*s", HELP_COLUMN, "");
    }
    putchar('\n');
}

static void print_options(const char *heading, const struct rr_option *option)
{
    printf("\n%s:\n", heading);
    for (; option->name; option++)
        print_option(option);
}

static void print_overview(void)
{
    printf("Usage: regrsa COMMAND [OPTION]...\n"
           "       regrsa --version\n\n"
           "Signing and decryption with every secret in CPU registers.\n\n"
           "Commands:\n");
    for (size_t i = 0; rr_commands[i]; i++)
        printf("  %-16s%s\n", rr_commands[i]->name, rr_commands[i]->summary);
    print_options("Options of every command", rr_common_options());
    printf("\nTo start:\n"
           "  regrsa init\n"
           "  regrsa keygen -o server.key\n"
           "  regrsa sign -k server.key -o message.sig message\n\n"
           "A setting comes from its option, else from the variable in brackets, else "
           "from\n" REGRSA_DEFAULT_CONF ". A FILE of - is standard input.\n"
           "Exit status: 0 for success, 1 for a failure, 2 for wrong usage.\n"
           "\"regrsa COMMAND --help\" and \"man regrsa\" say more.\n");
}

void rr_print_help(const struct rr_command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("Usage: regrsa %s%s%s\n\n%s", command->name, command->usage ? " " : "",
           command->usage ? command->usage : "", command->description);
    if (command->options)
        print_options("Options", command->options);
    print_options("Options of every command", rr_common_options());
    if (command->example)
        printf("\nExample:\n  %s\n", command->example);
}
