// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "attributes.h"

#include <string.h>

CK_RV rr_value_bytes(struct rr_value *value, struct rr_bytes bytes)
{
    value->bytes = bytes;
    return CKR_OK;
}

CK_RV rr_value_flag(struct rr_value *value, bool flag)
{
    value->room.flag = flag ? CK_TRUE : CK_FALSE;
    return rr_value_bytes(value, (struct rr_bytes){&value->room, sizeof(value->room.flag)});
}

CK_RV rr_value_number(struct rr_value *value, CK_ULONG number)
{
    value->room.number = number;
    return rr_value_bytes(value, (struct rr_bytes){&value->room, sizeof(value->room.number)});
}

/* ---- Templates ------------------------------------------------------------------------------- */

CK_RV rr_template_check(struct rr_template template)
{
    if (!template.attributes && template.count)
        return CKR_ARGUMENTS_BAD;
    for (size_t i = 0; i < template.count; i++)
        if (!template.attributes[i].pValue && template.attributes[i].ulValueLen)
            return CKR_ATTRIBUTE_VALUE_INVALID;
    return CKR_OK;
}

const CK_ATTRIBUTE *rr_template_find(struct rr_template template, CK_ATTRIBUTE_TYPE type)
{
    for (size_t i = template.count; i-- > 0;)
        if (template.attributes[i].type == type)
            return &template.attributes[i];
    return NULL;
}

CK_RV rr_template_check_repeats(struct rr_template template)
{
    for (size_t i = 0; i < template.count; i++) {
        const CK_ATTRIBUTE *last = rr_template_find(template, template.attributes[i].type);

        if (!rr_bytes_equal(rr_attribute_bytes(&template.attributes[i]), rr_attribute_bytes(last)))
            return CKR_TEMPLATE_INCONSISTENT;
    }
    return CKR_OK;
}

CK_RV rr_template_number(struct rr_template template, CK_ULONG *number, CK_ATTRIBUTE_TYPE type)
{
    const CK_ATTRIBUTE *attribute = rr_template_find(template, type);

    if (!attribute)
        return CKR_TEMPLATE_INCOMPLETE;
    if (attribute->ulValueLen != sizeof(*number))
        return CKR_ATTRIBUTE_VALUE_INVALID;
    memcpy(number, attribute->pValue, sizeof(*number));
    return CKR_OK;
}

struct rr_bytes rr_attribute_bytes(const CK_ATTRIBUTE *attribute)
{
    return (struct rr_bytes){attribute->pValue, attribute->ulValueLen};
}

/* ---- The rules ------------------------------------------------------------------------------- */

enum {
    CERTIFICATE = 1 << CKO_CERTIFICATE,
    PUBLIC = 1 << CKO_PUBLIC_KEY,
    PRIVATE = 1 << CKO_PRIVATE_KEY,
    SECRET = 1 << CKO_SECRET_KEY,
    KEY = PUBLIC | PRIVATE | SECRET,
    ANY = CERTIFICATE | KEY
};

enum form { FLAG, NUMBER, BYTES, DATE, MECHANISMS, TEMPLATE };

/* When a caller may give a value. */
enum access { NEVER, CREATION, CREATION_OR_COPY, ALWAYS, ONLY_TO_TRUE, ONLY_TO_FALSE };

/* PKCS#11 2.40, chapter 4, without the attributes of one type of key. */
static const struct rule {
    CK_ATTRIBUTE_TYPE type;
    unsigned int classes;
    enum form form;
    enum access access;
    CK_ULONG initial; /* of a flag or a number; the rest start empty */
} rules[] = {
    {CKA_CLASS, ANY, NUMBER, CREATION, 0},
    {CKA_TOKEN, ANY, FLAG, CREATION_OR_COPY, false},
    {CKA_PRIVATE, PRIVATE | SECRET, FLAG, CREATION_OR_COPY, true},
    {CKA_PRIVATE, PUBLIC | CERTIFICATE, FLAG, CREATION_OR_COPY, false},
    {CKA_MODIFIABLE, ANY, FLAG, CREATION_OR_COPY, true},
    {CKA_COPYABLE, ANY, FLAG, ONLY_TO_FALSE, true},
    {CKA_DESTROYABLE, ANY, FLAG, CREATION_OR_COPY, true},
    {CKA_LABEL, ANY, BYTES, ALWAYS, 0},
    {CKA_ID, ANY, BYTES, ALWAYS, 0},
    {CKA_START_DATE, ANY, DATE, ALWAYS, 0},
    {CKA_END_DATE, ANY, DATE, ALWAYS, 0},
    {CKA_SUBJECT, PUBLIC | PRIVATE, BYTES, ALWAYS, 0},
    {CKA_PUBLIC_KEY_INFO, PUBLIC, BYTES, CREATION, 0},
    {CKA_TRUSTED, CERTIFICATE | PUBLIC | SECRET, FLAG, ONLY_TO_FALSE, false},

    {CKA_CERTIFICATE_TYPE, CERTIFICATE, NUMBER, NEVER, CKC_X_509},
    {CKA_URL, CERTIFICATE, BYTES, NEVER, 0},
    {CKA_HASH_OF_SUBJECT_PUBLIC_KEY, CERTIFICATE, BYTES, NEVER, 0},
    {CKA_HASH_OF_ISSUER_PUBLIC_KEY, CERTIFICATE, BYTES, NEVER, 0},
    {CKA_NAME_HASH_ALGORITHM, CERTIFICATE, NUMBER, NEVER, CKM_SHA_1},
    {CKA_JAVA_MIDP_SECURITY_DOMAIN, CERTIFICATE, NUMBER, NEVER, 0},

    {CKA_KEY_TYPE, KEY, NUMBER, CREATION, 0},
    {CKA_DERIVE, KEY, FLAG, ALWAYS, false},
    {CKA_ALLOWED_MECHANISMS, KEY, MECHANISMS, CREATION, 0},
    {CKA_ENCRYPT, PUBLIC | SECRET, FLAG, ALWAYS, true},
    {CKA_VERIFY, PUBLIC | SECRET, FLAG, ALWAYS, true},
    {CKA_WRAP, PUBLIC | SECRET, FLAG, ALWAYS, true},
    {CKA_DECRYPT, SECRET, FLAG, ALWAYS, true},
    {CKA_SIGN, SECRET, FLAG, ALWAYS, true},
    {CKA_UNWRAP, SECRET, FLAG, ALWAYS, true},
    {CKA_VERIFY_RECOVER, PUBLIC, FLAG, ALWAYS, false},
    {CKA_SIGN_RECOVER, PRIVATE, FLAG, NEVER, false},
    {CKA_ALWAYS_AUTHENTICATE, PRIVATE, FLAG, NEVER, false},
    {CKA_WRAP_TEMPLATE, PUBLIC | SECRET, TEMPLATE, CREATION, 0},
    {CKA_UNWRAP_TEMPLATE, PRIVATE | SECRET, TEMPLATE, CREATION, 0},
    {CKA_WRAP_WITH_TRUSTED, PRIVATE | SECRET, FLAG, ONLY_TO_TRUE, false},
    {CKA_SENSITIVE, PRIVATE, FLAG, NEVER, true},
    {CKA_EXTRACTABLE, PRIVATE, FLAG, NEVER, false},

    /* A key may have been imported, and "regrsa export" gives it back: promise no history. */
    {CKA_LOCAL, KEY, FLAG, NEVER, false},
    {CKA_KEY_GEN_MECHANISM, KEY, NUMBER, NEVER, CK_UNAVAILABLE_INFORMATION},
    {CKA_ALWAYS_SENSITIVE, PRIVATE | SECRET, FLAG, NEVER, false},
    {CKA_NEVER_EXTRACTABLE, PRIVATE | SECRET, FLAG, NEVER, false},

    /* The token has no mechanism for a secret key, so one is of use only if it can be read. */
    {CKA_SENSITIVE, SECRET, FLAG, ONLY_TO_TRUE, false},
    {CKA_EXTRACTABLE, SECRET, FLAG, ONLY_TO_FALSE, true},
    {CKA_VALUE, SECRET, BYTES, CREATION, 0},
    {CKA_VALUE_LEN, SECRET, NUMBER, CREATION, 0},
    {CKA_CHECK_VALUE, SECRET, BYTES, ALWAYS, 0},
};

static const struct rule *find_rule(CK_OBJECT_CLASS class, CK_ATTRIBUTE_TYPE type)
{
    for (size_t i = 0; i < RR_COUNT(rules); i++)
        if (rules[i].type == type && rules[i].classes & 1U << class)
            return &rules[i];
    return NULL;
}

CK_RV rr_attribute_default(struct rr_value *value, CK_OBJECT_CLASS class, CK_ATTRIBUTE_TYPE type)
{
    const struct rule *rule = find_rule(class, type);

    if (!rule)
        return CKR_ATTRIBUTE_TYPE_INVALID;
    if (rule->form == FLAG)
        return rr_value_flag(value, rule->initial);
    if (rule->form == NUMBER)
        return rr_value_number(value, rule->initial);
    return rr_value_bytes(value, (struct rr_bytes){"", 0});
}

static bool has_form(size_t size, enum form form)
{
    switch (form) {
    case FLAG:
        return size == sizeof(CK_BBOOL);
    case NUMBER:
        return size == sizeof(CK_ULONG);
    case DATE:
        return size == 0 || size == sizeof(CK_DATE);
    case MECHANISMS:
        return size % sizeof(CK_MECHANISM_TYPE) == 0;
    default:
        return true;
    }
}

static bool is_true(struct rr_bytes flag)
{
    return *(const CK_BBOOL *)flag.data != CK_FALSE;
}

CK_RV rr_attribute_check(const CK_ATTRIBUTE *attribute, CK_OBJECT_CLASS class,
                         enum rr_occasion occasion, struct rr_bytes present)
{
    const struct rule *rule = find_rule(class, attribute->type);
    bool allowed;

    if (!rule)
        return CKR_ATTRIBUTE_TYPE_INVALID;
    if (!has_form(attribute->ulValueLen, rule->form))
        return CKR_ATTRIBUTE_VALUE_INVALID;
    if (rule->form == TEMPLATE && attribute->ulValueLen) /* the token would not enforce it */
        return CKR_TEMPLATE_INCONSISTENT;
    if (attribute->type == CKA_TRUSTED) /* only a security officer may set it, and there is none */
        allowed = !is_true(rr_attribute_bytes(attribute));
    else if (occasion == RR_ON_CREATION || rule->access == NEVER)
        allowed = rule->access != NEVER;
    else if (rule->access == ONLY_TO_TRUE || rule->access == ONLY_TO_FALSE)
        allowed = is_true(rr_attribute_bytes(attribute)) == (rule->access == ONLY_TO_TRUE) ||
                  is_true(rr_attribute_bytes(attribute)) == is_true(present);
    else
        allowed =
            rule->access == ALWAYS || (rule->access == CREATION_OR_COPY && occasion == RR_ON_COPY);
    return allowed ? CKR_OK : CKR_ATTRIBUTE_READ_ONLY;
}
