/* packages.h: the Java packages that functions come from. */
#pragma once

#define PIGGYBANK_EVALUATION "org.apache.pig.piggybank.evaluation"
#define PIGGYBANK_STRING PIGGYBANK_EVALUATION ".string"
#define PIGGYBANK_MATH PIGGYBANK_EVALUATION ".math"
#define PIGGYBANK_DATETIME PIGGYBANK_EVALUATION ".datetime"
#define PIGGYBANK_DECODE PIGGYBANK_EVALUATION ".decode"
#define PIGGYBANK_LOGS PIGGYBANK_EVALUATION ".util.apachelogparser"
#define DATAFU_BAGS "datafu.pig.bags"
#define DATAFU_HASH "datafu.pig.hash"
#define DATAFU_RANDOM "datafu.pig.random"
#define DATAFU_SESSIONS "datafu.pig.sessions"
#define DATAFU_SETS "datafu.pig.sets"
#define DATAFU_STATS "datafu.pig.stats"
#define DATAFU_TEXT "datafu.pig.text.opennlp"
#define DATAFU_UTIL "datafu.pig.util"
