# One row per VM shape. Its name is FAMILY-GPUS, followed by -VARIANT if it has one.
- family: l4
  accelerator: nvidia-l4
  machines:
    - {gpus: 1, type: g2-standard-12}
    - {gpus: 2, type: g2-standard-24}
    - {gpus: 4, type: g2-standard-48}
    - {gpus: 8, type: g2-standard-96}
- family: a100-40gb
  accelerator: nvidia-tesla-a100
  machines:
    - {gpus: 1, type: a2-highgpu-1g}
    - {gpus: 2, type: a2-highgpu-2g}
    - {gpus: 4, type: a2-highgpu-4g}
    - {gpus: 8, type: a2-highgpu-8g}
- family: h100-80gb
  accelerator: nvidia-h100-80gb
  machines:
    - {gpus: 8, type: a3-highgpu-8g}
- family: h100-mega-80gb
  accelerator: nvidia-h100-mega-80gb
  machines:
    - {gpus: 8, type: a3-megagpu-8g}
- family: h200-141gb
  accelerator: nvidia-h200-141gb
  machines:
    - {gpus: 8, type: a3-ultragpu-8g}
- family: b200
  accelerator: nvidia-b200
  machines:
    - {gpus: 8, type: a4-highgpu-8g}
- family: gb200
  accelerator: nvidia-gb200
  topology: 1x72
  machines:
    - {gpus: 4, type: a4x-highgpu-4g}
    - {gpus: 4, type: a4x-highgpu-4g-nolssd, variant: nolssd}
