/* packages.h: the Java packages that the functions on text and numbers come from. */
#pragma once

#define PIGGYBANK_EVALUATION "org.apache.pig.piggybank.evaluation"
#define PIGGYBANK_STRING PIGGYBANK_EVALUATION ".string"
#define PIGGYBANK_MATH PIGGYBANK_EVALUATION ".math"
#define DATAFU_HASH "datafu.pig.hash"
#define DATAFU_RANDOM "datafu.pig.random"
