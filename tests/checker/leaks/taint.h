// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Follows secrets through a machine's registers and flags.
//
// Memory needs no labels. The master key is the only secret in it, since the checker stops at any
// store of another; whatever is unsealed becomes secret by meeting the master key's descendants.
#pragma once

#include "interpreter/machine.h"
#include "keystreams.h"

namespace checker
{

class Taint
{
public:
    Registers labels; // its flags are set where the machine's are secret
    Keystreams keystreams;
    Operation operation{}; // the labels of the machine's operation

    // At a step's entry only the master key is secret.
    void enter(Range master_key_bytes);

    // The counterparts of the machine's two halves.
    void compute(const Machine &machine);
    void commit(const Instruction &instruction);

    bool is_secret(unsigned index) const;
    bool has_secret_input = false; // of the latest computation

private:
    Range master_key{};

    void gather_inputs(const Machine &machine);
    void spend_inputs();
    void flow_through(const Machine &machine);
    void flow_through_move(const Machine &machine);
    void flow_through_xor(const Machine &machine);
    void flow_through_aes(const Machine &machine);
    void flow_within(unsigned lanes);
    void flow_through_mask(const Machine &machine);
    void fill_outputs(Label label);
    Label input_label(unsigned input, unsigned lane) const;
    bool input_is_secret(unsigned input) const;

    bool has_tagged_input = false;
};

} // namespace checker
