/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Attributes: their values, templates of them, and the standard's rules for each class. */
#ifndef RR_PKCS11_ATTRIBUTES_H
#define RR_PKCS11_ATTRIBUTES_H

#include "pkcs11/common.h"

enum { RR_MAX_MECHANISMS = 64 };

/* Points into an object, or into its own room. */
struct rr_value {
    struct rr_bytes bytes;
    union {
        CK_BBOOL flag;
        CK_ULONG number;
        CK_MECHANISM_TYPE mechanisms[RR_MAX_MECHANISMS];
        uint8_t bytes[2 * REGRSA_MAX_KEY_SIZE];
    } room;
};

/* Each returns CKR_OK. */
CK_RV rr_value_bytes(struct rr_value *value, struct rr_bytes bytes);
CK_RV rr_value_flag(struct rr_value *value, bool flag);
CK_RV rr_value_number(struct rr_value *value, CK_ULONG number);

struct rr_template {
    const CK_ATTRIBUTE *attributes;
    size_t count;
};

/* Refuses a NULL that stands for something. The other functions need it to have passed. */
CK_RV rr_template_check(struct rr_template template);

/* The last of that type, or NULL. */
const CK_ATTRIBUTE *rr_template_find(struct rr_template template, CK_ATTRIBUTE_TYPE type);

/* Refuses two values for one attribute. */
CK_RV rr_template_check_repeats(struct rr_template template);

/* Gives CKR_TEMPLATE_INCOMPLETE if it is absent. */
CK_RV rr_template_number(struct rr_template template, CK_ULONG *number, CK_ATTRIBUTE_TYPE type);

struct rr_bytes rr_attribute_bytes(const CK_ATTRIBUTE *attribute);

/* What an object of this class has where it was given nothing, or CKR_ATTRIBUTE_TYPE_INVALID. */
CK_RV rr_attribute_default(struct rr_value *value, CK_OBJECT_CLASS class, CK_ATTRIBUTE_TYPE type);

enum rr_occasion { RR_ON_CREATION, RR_ON_COPY, RR_ON_CHANGE };

/* Whether a caller may give this value. `present` is the value so far, unless it is a creation. */
CK_RV rr_attribute_check(const CK_ATTRIBUTE *attribute, CK_OBJECT_CLASS class,
                         enum rr_occasion occasion, struct rr_bytes present);

#endif
