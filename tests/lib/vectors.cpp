// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vectors.h"

#include <fstream>
#include <nlohmann/json.hpp>

using namespace support;

namespace
{

void add_fields(VectorCase &fields, const nlohmann::json &object, const std::string &prefix)
{
    for (const auto &[name, value] : object.items()) {
        if (value.is_object())
            add_fields(fields, value, prefix + name + ".");
        else if (!value.is_null())
            fields[prefix + name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
}

VectorKey parse_key(const std::string &line)
{
    const auto object = nlohmann::json::parse(line);
    VectorKey key{object.at("source"), to_bytes(object.at("key_pem").get<std::string>()), {}};

    for (const auto &fields : object.at("cases"))
        add_fields(key.cases.emplace_back(), fields, "");
    return key;
}

std::string own_path()
{
    return environment("REGRSA_TEST_VECTORS", OWN_VECTORS) + "/known-answers.jsonl";
}

} // namespace

std::vector<VectorKey> read_vectors(const std::string &path)
{
    std::ifstream file(path);
    std::vector<VectorKey> keys;

    for (std::string line; std::getline(file, line);)
        keys.push_back(parse_key(line));
    require(!keys.empty(), "read " + path);
    return keys;
}

std::vector<VectorKey> own_vectors()
{
    return read_vectors(own_path());
}

RsaKey known_key(const std::string &name)
{
    std::ifstream file(own_path());

    for (std::string line; std::getline(file, line);) {
        if (line.find('"' + name + '"') != std::string::npos)
            return RsaKey::from_pem(parse_key(line).pem);
    }
    throw std::runtime_error("no key named " + name);
}
