/* java_hashes.h: the hashes of Java, Hadoop and Guava, for results that must equal theirs. */
#pragma once

#include "expr/function.h"

/* Object.hashCode, for a scalar other than a big number. False for any other value. */
bool java_hash_code(Value value, int32_t *hash);

/* Hadoop's JenkinsHash, which is Bob Jenkins's lookup3, and its MurmurHash, which is version 2. */
uint32_t hash_jenkins(Text bytes, uint32_t seed);
uint32_t hash_murmur2(Text bytes, uint32_t seed);

/* Austin Appleby's MurmurHash3, in its x86_32 and x64_128 forms. */
uint32_t hash_murmur3_32(Text bytes, uint32_t seed);
void hash_murmur3_128(Text bytes, uint64_t seed, uint64_t hash[2]);
