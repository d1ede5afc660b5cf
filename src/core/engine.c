// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "engine.h"

#include "key_type.h"
#include "rsa/phases.h"
#include "seal.h"

enum feature_word { LEAF1_ECX, LEAF7_EBX, LEAF7_ECX, XCR0, FEATURE_WORDS };

enum { OSXSAVE = 1U << 27 };

enum feature {
    AES_NI,
    PCLMULQDQ,
    AVX2,
    BMI2,
    ADX,
    YMM_STATE,
    FMA,
    AVX512_F,
    AVX512_DQ,
    AVX512_BW,
    AVX512_IFMA,
    AVX512_VBMI,
    VAES,
    ZMM_STATE,
    FEATURES
};

static const struct {
    const char *name;
    enum feature_word word;
    uint32_t bits;
} features[FEATURES] = {
    [AES_NI] = {"AES-NI", LEAF1_ECX, 1U << 25},
    [PCLMULQDQ] = {"PCLMULQDQ", LEAF1_ECX, 1U << 1},
    [AVX2] = {"AVX2", LEAF7_EBX, 1U << 5},
    [BMI2] = {"BMI2", LEAF7_EBX, 1U << 8},
    [ADX] = {"ADX", LEAF7_EBX, 1U << 19},
    [YMM_STATE] = {"AVX support in the kernel", XCR0, 0x06},
    [FMA] = {"FMA", LEAF1_ECX, 1U << 12},
    [AVX512_F] = {"AVX-512F", LEAF7_EBX, 1U << 16},
    [AVX512_DQ] = {"AVX-512DQ", LEAF7_EBX, 1U << 17},
    [AVX512_BW] = {"AVX-512BW", LEAF7_EBX, 1U << 30},
    [AVX512_IFMA] = {"AVX-512 IFMA", LEAF7_EBX, 1U << 21},
    [AVX512_VBMI] = {"AVX-512 VBMI", LEAF7_ECX, 1U << 1},
    [VAES] = {"VAES", LEAF7_ECX, 1U << 9},
    [ZMM_STATE] = {"AVX-512 support in the kernel", XCR0, 0xe0},
};

#define NEEDS(feature) (1U << (feature))

/* asm/common needs these, so every engine does. */
#define COMMON_FEATURES                                                                            \
    (NEEDS(AES_NI) | NEEDS(PCLMULQDQ) | NEEDS(AVX2) | NEEDS(BMI2) | NEEDS(YMM_STATE))
#define MULX_FEATURES (COMMON_FEATURES | NEEDS(ADX))
#define FMA_FEATURES (MULX_FEATURES | NEEDS(FMA))
#define IFMA_FEATURES                                                                              \
    (MULX_FEATURES | NEEDS(AVX512_F) | NEEDS(AVX512_DQ) | NEEDS(AVX512_BW) | NEEDS(AVX512_IFMA) |  \
     NEEDS(AVX512_VBMI) | NEEDS(VAES) | NEEDS(ZMM_STATE))

/* What RSA_ENGINE defines, in asm/rsa/step.inc. */
#define DECLARE_ENGINE(name)                                                                       \
    rr_step_function rr_##name##_step;                                                             \
    extern const uint32_t rr_##name##_exit_offset;                                                 \
    extern const struct rr_size_class rr_##name##_size_classes[RR_SIZE_CLASSES]
#define BUILD(name, features)                                                                      \
    rr_##name##_step, &rr_##name##_exit_offset, features, RR_KEY_RSA, rr_##name##_size_classes,    \
        #name

DECLARE_ENGINE(ifma);
DECLARE_ENGINE(fma_vaes);
DECLARE_ENGINE(fma_xmm);
DECLARE_ENGINE(mulx);

const struct rr_engine rr_engines[] = {
    {"ifma", BUILD(ifma, IFMA_FEATURES)},
    {"fma", BUILD(fma_vaes, FMA_FEATURES | NEEDS(VAES))},
    {"fma", BUILD(fma_xmm, FMA_FEATURES)},
    {"mulx", BUILD(mulx, MULX_FEATURES)},
    {.name = NULL},
};

/* What CURVE_ENGINE defines, in asm/ec/step.inc. */
#define DECLARE_CURVE_ENGINE(build)                                                                \
    rr_step_function rr_##build##_step;                                                            \
    extern const uint32_t rr_##build##_exit_offset
#define CURVE_BUILD(build, features, type)                                                         \
    rr_##build##_step, &rr_##build##_exit_offset, features, type, NULL, #build

DECLARE_CURVE_ENGINE(p256_ifma);
DECLARE_CURVE_ENGINE(p256_mulx);
DECLARE_CURVE_ENGINE(p384_mulx);
DECLARE_CURVE_ENGINE(ed25519_ifma);
DECLARE_CURVE_ENGINE(ed25519_mulx);

const struct rr_engine rr_p256_engines[] = {
    {"ifma", CURVE_BUILD(p256_ifma, IFMA_FEATURES, RR_KEY_P256)},
    {"mulx", CURVE_BUILD(p256_mulx, MULX_FEATURES, RR_KEY_P256)},
    {.name = NULL},
};

const struct rr_engine rr_p384_engines[] = {
    {"mulx", CURVE_BUILD(p384_mulx, MULX_FEATURES, RR_KEY_P384)},
    {.name = NULL},
};

const struct rr_engine rr_ed25519_engines[] = {
    {"ifma", CURVE_BUILD(ed25519_ifma, IFMA_FEATURES, RR_KEY_ED25519)},
    {"mulx", CURVE_BUILD(ed25519_mulx, MULX_FEATURES, RR_KEY_ED25519)},
    {.name = NULL},
};

rr_step_function rr_seal_step;
extern const uint32_t rr_seal_exit_offset;

const struct rr_engine rr_sealing_engine = {
    .name = "seal", .step = rr_seal_step, .exit_offset = &rr_seal_exit_offset, .build = "seal"};

struct cpuid_leaf {
    uint32_t eax, ebx, ecx, edx;
};

static struct cpuid_leaf read_cpuid_leaf(uint32_t number)
{
    struct cpuid_leaf leaf;

    __asm__("cpuid"
            : "=a"(leaf.eax), "=b"(leaf.ebx), "=c"(leaf.ecx), "=d"(leaf.edx)
            : "a"(number), "c"(0));
    return leaf;
}

static void read_feature_words(uint32_t words[FEATURE_WORDS])
{
    words[LEAF1_ECX] = read_cpuid_leaf(1).ecx;
    if (read_cpuid_leaf(0).eax >= 7) {
        const struct cpuid_leaf leaf = read_cpuid_leaf(7);

        words[LEAF7_EBX] = leaf.ebx;
        words[LEAF7_ECX] = leaf.ecx;
    }
    if (words[LEAF1_ECX] & OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(words[XCR0]) : "c"(0) : "edx");
}

const char *rr_engine_missing_feature(const struct rr_engine *engine)
{
    uint32_t words[FEATURE_WORDS] = {0};

    read_feature_words(words);
    for (unsigned int i = 0; i < FEATURES; i++) {
        const bool needed = engine->needed_features >> i & 1;

        if (needed && (words[features[i].word] & features[i].bits) != features[i].bits)
            return features[i].name;
    }
    return NULL;
}

const struct rr_engine *rr_engine_named(const char *name)
{
    const struct rr_engine *found = NULL;

    for (const struct rr_engine *engine = rr_engines; engine->name; engine++) {
        if (strcmp(engine->name, name) == 0 && (!found || rr_engine_missing_feature(found)))
            found = engine;
    }
    return found;
}

const struct rr_engine *rr_engine_for_key(const struct rr_engine *chosen, const struct rr_key *key)
{
    const struct rr_key_type *type = rr_key_type_of(key);
    const struct rr_engine *engine;

    if (!type || key->type == chosen->key_type)
        return chosen;
    engine = type->engines;
    while (engine[1].name && engine->needed_features & ~chosen->needed_features)
        engine++;
    return engine;
}

const struct rr_engine *rr_engine_best(void)
{
    const struct rr_engine *engine = rr_engines;

    while (engine[1].name && rr_engine_missing_feature(engine))
        engine++;
    return engine;
}
