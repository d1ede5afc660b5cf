// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "runner.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <openssl/evp.h>
#include <random>

namespace checker
{

Runner::Runner(const MasterKey &master, StepFunction step_function)
    : rr_runner{}, own_master_key(master), function(std::move(step_function))
{
    run_step = [](const rr_runner *self, const rr_key *key, rr_work *work, uint32_t number) {
        return static_cast<const Runner *>(self)->function({key, work, number, self->master_key});
    };
    draw_nonce = [](uint8_t *nonce, size_t size) {
        static std::mt19937 random;

        std::generate_n(nonce, size, std::ref(random));
        return true;
    };
    master_key = own_master_key.data();
    std::ranges::copy(derive_block(master_key, RR_PURPOSE_CHECK_VALUE, nullptr), check_value);
}

void enter_step(Machine &machine, const rr_engine &engine, const Step &step)
{
    machine.revoke_grants();
    machine.grant_write(step.work, sizeof(*step.work));
    if (step.key)
        machine.grant_read(step.key, rr_key_bytes(step.key));
    if (step.work->job == RR_ED25519_SIGN) {
        rr_ed25519_input input;

        std::memcpy(&input, step.work->input, sizeof(input));
        machine.grant_read(input.address, input.size);
    }
    machine.grant_read(step.master_key, RR_MASTER_KEY_BYTES);
    for (size_t i = 0; i < 4; i++)
        std::memcpy(machine.registers[DR0 + i].b, step.master_key + 8 * i, 8);
    // The calling convention leaves the upper half of a 32-bit argument undefined.
    const uint64_t number = 0xa5a5a5a5'00000000 | step.number;
    machine.enter(address_of(engine.step), {address_of(step.key), address_of(step.work), number});
}

rr_outcome interpret_step(const rr_engine &engine, const Step &step)
{
    Machine machine;

    for (enter_step(machine, engine, step); !machine.returned();)
        machine.advance();
    return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
}

std::array<uint8_t, RR_BLOCK_BYTES> derive_block(const uint8_t *master_key, rr_purpose purpose,
                                                 const uint8_t *parameter)
{
    const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(
        EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    std::array<uint8_t, RR_BLOCK_BYTES> block{};
    int size = 0;

    if (parameter)
        std::copy_n(parameter, RR_PARAMETER_BYTES, block.begin());
    block.back() = purpose;
    if (!EVP_EncryptInit(cipher.get(), EVP_aes_256_ecb(), master_key, nullptr) ||
        !EVP_EncryptUpdate(cipher.get(), block.data(), &size, block.data(), RR_BLOCK_BYTES))
        throw std::runtime_error("OpenSSL has no AES-256");
    return block;
}

} // namespace checker
