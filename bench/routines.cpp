// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "suites.h"

extern "C" {
#include "asm/rsa/probe.h"
#include "core/step.h"
}

#include <openssl/bn.h>
#include <openssl/core_names.h>

namespace
{

// Enough to hide a probe's own setting up.
constexpr uint32_t kRepeats = 2000;

const std::map<std::string, rr_probe_function *> kProbes = {{"ifma", rr_ifma_probe},
                                                            {"fma_vaes", rr_fma_vaes_probe},
                                                            {"fma_xmm", rr_fma_xmm_probe},
                                                            {"mulx", rr_mulx_probe}};

constexpr std::pair<const char *, rr_probe_routine> kRoutines[] = {
    {"multiply", RR_PROBE_MULTIPLY}, {"square", RR_PROBE_SQUARE}, {"look-up", RR_PROBE_LOOK_UP}};

using Number = std::shared_ptr<BIGNUM>;

Number parameter(const OpenSslKey &key, const char *name)
{
    BIGNUM *value = nullptr;
    require_openssl(EVP_PKEY_get_bn_param(key.get(), name, &value) == 1);
    return {value, BN_free};
}

Side probe_side(rr_probe_function *probe, const rr_size_class &shape, rr_probe_routine routine,
                const Number &modulus)
{
    const int size = shape.prime_bytes;
    const auto work = std::make_shared<rr_work>();
    const Operation operation = [=] {
        memset(work->input, 0x5a, 2 * size);
        BN_bn2lebinpad(modulus.get(), work->output, size);
        probe(work.get(), size, routine, kRepeats);
    };
    return {{operation}, 1.0 * kRepeats * shape.primes_at_once};
}

Side openssl_side(rr_probe_routine routine, const Number &modulus, const Number &operand)
{
    const std::shared_ptr<BN_CTX> scratch(BN_CTX_new(), BN_CTX_free);
    const std::shared_ptr<BN_MONT_CTX> montgomery(BN_MONT_CTX_new(), BN_MONT_CTX_free);
    require_openssl(BN_MONT_CTX_set(montgomery.get(), modulus.get(), scratch.get()) == 1);
    const Number product(BN_dup(operand.get()), BN_free);
    const Number factor = routine == RR_PROBE_SQUARE ? product : operand;
    const Operation operation = [=] {
        for (uint32_t i = 0; i < kRepeats; i++) {
            BN_mod_mul_montgomery(product.get(), product.get(), factor.get(), montgomery.get(),
                                  scratch.get());
        }
    };
    return {{operation}, kRepeats};
}

} // namespace

void add_routine_benchmarks(Fixture &fixture, unsigned int bits, int pairs)
{
    for (const rr_engine *engine = rr_engines; engine->name; engine++) {
        const rr_size_class *shape = full_size_class(*engine, bits);

        if (!shape || rr_engine_missing_feature(engine))
            continue;
        for (const auto &[name, routine] : kRoutines) {
            const auto prepare = [&fixture, engine, shape, bits, routine = routine] {
                const Number p = parameter(fixture.key(bits), OSSL_PKEY_PARAM_RSA_FACTOR1);
                const Number dp = parameter(fixture.key(bits), OSSL_PKEY_PARAM_RSA_EXPONENT1);
                return Comparison{probe_side(kProbes.at(engine->build), *shape, routine, p),
                                  openssl_side(routine, p, dp)};
            };
            add_comparison("routine/" + std::to_string(bits) + "/" + engine->build + "/" + name,
                           pairs, prepare);
        }
    }
}
