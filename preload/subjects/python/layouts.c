#include "preload/subjects/python/layouts.h"

/* test/programs/python/layout.c prints a row from a version's headers, and checks it. */
/* clang-format off */
const struct python_layout python_layouts[] = {
    /*   lines       position            type  thread           frame                 code                            bytes     string */
    {9,  LINES_3_9,  POSITION_IN_BYTES,   8,  {24},            {24, 32, 104},        {112, 104, 40, 120},            {16, 32}, {16, 32, 2, 48, 72}},
    {10, LINES_3_10, POSITION_IN_WORDS,   8,  {24},            {24, 32, 96},         {112, 104, 40, 120},            {16, 32}, {16, 32, 2, 48, 72}},
    {11, LINES_3_11, POSITION_AS_POINTER, 8,  {56, true, 8},   {48, 32, 56},         {120, 112, 72, 136, 184},       {16, 32}, {16, 32, 2, 48, 72}},
    {12, LINES_3_11, POSITION_AS_POINTER, 8,  {56, true, 0},   {8, 0, 56, 70},       {120, 112, 68, 136, 192},       {16, 32}, {16, 32, 2, 40, 56}},
    {13, LINES_3_11, POSITION_AS_POINTER, 8,  {72},            {8, 0, 56, 70},       {120, 112, 68, 136, 200},       {16, 32}, {16, 32, 2, 40, 56}},
    {14, LINES_3_11, POSITION_AS_POINTER, 8,  {72},            {8, 0, 56, 74},       {120, 112, 68, 136, 208},       {16, 32}, {16, 32, 2, 40, 56}},
    {15, LINES_3_11, POSITION_AS_POINTER, 8,  {72},            {8, 0, 56, 74},       {120, 112, 68, 136, 208},       {16, 32}, {16, 32, 2, 40, 56}},
    /* The free-threaded builds. */
    {13, LINES_3_11, POSITION_AS_POINTER, 24, {72},            {8, 0, 56, 70},       {136, 128, 84, 152, 216},       {32, 48}, {32, 48, 2, 56, 72}},
    {14, LINES_3_11, POSITION_AS_POINTER, 24, {72},            {8, 0, 56, 78, 72},   {136, 128, 84, 152, 232, 224},  {32, 48}, {32, 48, 8, 56, 72}},
    {15, LINES_3_11, POSITION_AS_POINTER, 24, {72},            {8, 0, 56, 78, 72},   {136, 128, 84, 152, 232, 224},  {32, 48}, {32, 48, 8, 56, 72}},
    {0},
};
/* clang-format on */
