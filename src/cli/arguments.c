/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "arguments.h"

#include "cli/io/report.h"
#include "settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct rr_option options_before_command[] = {{.name = "version"}, {0}};

/* getopt_long's tables. It returns an option's letter, or else LONG_ONLY plus its index. */
enum { LONG_ONLY = 256, OPERAND = 1 };
struct syntax {
    size_t count;
    const struct rr_option *options[RR_MAX_OPTIONS];
    struct option long_options[RR_MAX_OPTIONS + 1];
    char letters[2 * RR_MAX_OPTIONS + 3];
};

static void add_options(struct syntax *syntax, const struct rr_option *option)
{
    for (; option && option->name && syntax->count < RR_MAX_OPTIONS - 1; option++) {
        char *letter = strchr(syntax->letters, '\0');

        syntax->options[syntax->count] = option;
        syntax->long_options[syntax->count] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            option->letter ? option->letter : LONG_ONLY + (int)syntax->count};
        syntax->count++;
        letter[0] = option->letter;
        if (option->letter && option->value)
            letter[1] = ':';
    }
}

static const struct rr_option *option_with_code(const struct syntax *syntax, int code)
{
    for (size_t i = 0; i < syntax->count; i++)
        if (syntax->long_options[i].val == code)
            return syntax->options[i];
    return NULL;
}

static bool accept_option(struct rr_call *call, const struct syntax *syntax, int code,
                          const char *word)
{
    bool is_complete = code != ':' && code != '?';
    const struct rr_option *option = option_with_code(syntax, is_complete ? code : optopt);
    bool is_long = word[1] == '-';
    /* Never quote a value: someone will try --passphrase=SECRET. */
    size_t length = is_long ? strcspn(word, "=") : 2;

    /* An abbreviation would change its meaning when a later version adds an option. */
    if (!option || (is_long && length != 2 + strlen(option->name)))
        return rr_refuse_usage(call, "unknown option \"%.*s\"", (int)length, word);
    if (!option->value && !is_complete)
        return rr_refuse_usage(call, "--%s takes no value", option->name);
    /* An empty value is usually an unset shell variable, but zero hex digits are a value. */
    if (option->value && (!is_complete || (!*optarg && strcmp(option->value, "HEX") != 0)))
        return rr_refuse_usage(call, "--%s needs a value", option->name);
    if (option->repeats)
        call->operands[call->operand_count++] = optarg;
    if (rr_option(call, option->name))
        return option->repeats || rr_refuse_usage(call, "--%s is given twice", option->name);

    call->given[call->given_count].option = option;
    call->given[call->given_count++].value = option->value ? optarg : "";
    return true;
}

static bool accept_operand(struct rr_call *call, const char *word)
{
    if (!call->command || !call->command->operand ||
        (call->operand && !call->command->operand_repeats))
        return rr_refuse_usage(call, "unexpected argument \"%s\"", word);
    call->operands[call->operand_count++] = word;
    call->operand = call->operands[0];
    return true;
}

/* Without a command, stops at the first operand and leaves optind there. */
static bool parse_options(struct rr_call *call, int argc, char **argv)
{
    struct syntax syntax = {.letters = {call->command ? '-' : '+', ':'}};

    add_options(&syntax, rr_common_options());
    add_options(&syntax, call->command ? call->command->options : options_before_command);
    optind = 0;
    for (;;) {
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, syntax.letters, syntax.long_options, NULL);

        if (code == -1)
            return true;
        if (!(code == OPERAND ? accept_operand(call, word)
                              : accept_option(call, &syntax, code, word)))
            return false;
    }
}

static bool select_command(struct rr_call *call, const char *name)
{
    for (size_t i = 0; rr_commands[i]; i++)
        if (strcmp(rr_commands[i]->name, name) == 0)
            call->command = rr_commands[i];
    return call->command || rr_refuse_usage(call, "unknown command \"%s\"", name);
}

static bool check_required(const struct rr_call *call)
{
    const struct rr_command *command = call->command;

    if (command->operand && !command->operand_is_optional && !call->operand)
        return rr_refuse_usage(call, "%s needs %s", command->name, command->operand);
    for (const struct rr_option *option = command->options; option && option->name; option++) {
        if (!option->required || rr_option(call, option->name))
            continue;
        if (option->letter)
            return rr_refuse_usage(call, "%s needs -%c %s", command->name, option->letter,
                                   option->value);
        return rr_refuse_usage(call, "%s needs --%s %s", command->name, option->name,
                               option->value);
    }
    return true;
}

bool rr_parse_arguments(struct rr_call *call, int argc, char **argv)
{
    if (!parse_options(call, argc, argv))
        return false;
    if (rr_option(call, "version"))
        return true;
    if (optind >= argc)
        return rr_option(call, "help") || rr_refuse_usage(call, "no command was given");

    argc -= optind;
    argv += optind;
    if (!select_command(call, argv[0]) || !parse_options(call, argc, argv))
        return false;
    for (int i = optind; i < argc; i++) /* those after "--" */
        if (!accept_operand(call, argv[i]))
            return false;
    return rr_option(call, "help") || check_required(call);
}

const char *rr_option(const struct rr_call *call, const char *name)
{
    for (size_t i = 0; i < call->given_count; i++)
        if (strcmp(call->given[i].option->name, name) == 0)
            return call->given[i].value;
    return NULL;
}

bool rr_option_number(const struct rr_call *call, const char *name, unsigned int *number,
                      unsigned int min, unsigned int max)
{
    const char *text = rr_option(call, name);

    if (!text)
        return true;
    unsigned long value = strtoul(text, NULL, 10);
    if (text[strspn(text, "0123456789")] != '\0' || value < min || value > max)
        return rr_refuse_usage(call, "--%s must be a number from %u to %u, not \"%s\"", name, min,
                               max, text);
    *number = (unsigned int)value;
    return true;
}

bool rr_option_hash(const struct rr_call *call, const char *name, regrsa_hash *hash)
{
    const char *text = rr_option(call, name);

    if (text && (regrsa_hash_from_name(hash, text) != REGRSA_OK || *hash == REGRSA_HASH_MD5_SHA1))
        return rr_refuse_usage(call, "--%s must be a SHA-1, SHA-2 or SHA-3 hash, not \"%s\"", name,
                               text);
    return true;
}

bool rr_option_choice(const struct rr_call *call, const char *name, unsigned int *index,
                      const char *const choices[])
{
    const char *text = rr_option(call, name);
    char list[80] = "";

    if (!text)
        return true;
    for (unsigned int i = 0; choices[i]; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        size_t used = strlen(list);

        if (strcmp(choices[i], text) == 0) {
            *index = i;
            return true;
        }
        (void)snprintf(list + used, sizeof list - used, "%s%s", i ? separator : "", choices[i]);
    }
    return rr_refuse_usage(call, "--%s must be %s, not \"%s\"", name, list, text);
}

bool rr_option_absent(const struct rr_call *call, const char *name, const char *condition)
{
    return !rr_option(call, name) || rr_refuse_usage(call, "--%s needs %s", name, condition);
}
