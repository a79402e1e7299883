/* A typical GPU, for planning on a host that lacks the one that the settings require. */
#ifndef LAMINA_DEVICE_STAND_IN_H
#define LAMINA_DEVICE_STAND_IN_H

#include "device/select.h"

/* Settled on `stand_in`, which is filled here and can only be described; or zeroed if no GPU is required. */
Selection stand_in_select(const Config *config, Backend *stand_in);

/* The same whatever the settings, or else a CPU. */
Selection stand_in_for_model(bool is_cpu, Backend *stand_in);

#endif
