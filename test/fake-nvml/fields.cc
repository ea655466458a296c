#include "state.h"

using namespace fake_nvml;

static nvmlReturn_t Fill(nvmlDevice_t device, nvmlFieldValue_t& field) {
  if (state().fieldFailures.contains(field.fieldId)) return state().fieldFailures[field.fieldId];
  REQUIRE(field.fieldId < NVML_FI_MAX);
  if (!Is(device, kServer)) return NVML_ERROR_NOT_SUPPORTED;
  field.timestamp = 1700000000123500;
  field.latencyUsec = 250;
  const auto give = [&](nvmlValueType_t type, nvmlValue_t value) {
    field.valueType = type;
    field.value = value;
    return NVML_SUCCESS;
  };
  const auto number = [&](unsigned value) {
    return give(NVML_VALUE_TYPE_UNSIGNED_INT, {.uiVal = Unsigned(value)});
  };
  switch (field.fieldId) {
    case NVML_FI_DEV_MEMORY_TEMP:
      return number(70);
    case NVML_FI_DEV_NVLINK_LINK_COUNT:
      return number(3);
    case NVML_FI_DEV_PCIE_REPLAY_COUNTER:
      return number(device->replays);
    // CUDA 12.9 gives the second the number that later releases give the first.
    case NVML_FI_PWR_SMOOTHING_ENABLED:
      return number(1);
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN:
      return number(777);
    case NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX:
      return give(NVML_VALUE_TYPE_UNSIGNED_LONG_LONG,
                  {.ullVal = Unsigned((1ull << field.scopeId) + 1)});
    case NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT:
      return give(NVML_VALUE_TYPE_SIGNED_INT, {.siVal = -1});
    case NVML_FI_DEV_NVLINK_COUNT_RAW_BER:
      return give(NVML_VALUE_TYPE_DOUBLE, {.dVal = 0.25});
    default:
      return NVML_ERROR_NOT_SUPPORTED;
  }
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t* fields) {
  ENTER(device, kGpus);
  REQUIRE(count > 0);
  for (int i = 0; i < count; ++i) fields[i].nvmlReturn = Fill(device, fields[i]);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceClearFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t* fields) {
  ENTER(device, kGpus);
  REQUIRE(count > 0);
  for (int i = 0; i < count; ++i) {
    const bool isCounter = fields[i].fieldId == NVML_FI_DEV_PCIE_REPLAY_COUNTER;
    if (isCounter) device->replays = 0;
    fields[i].nvmlReturn = isCounter ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
  }
  return NVML_SUCCESS;
}
