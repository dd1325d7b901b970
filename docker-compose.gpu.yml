# Serves and trains on an NVIDIA GPU. To use it, put this line in .env:
#   COMPOSE_FILE=docker-compose.yml:docker-compose.gpu.yml

x-gpu: &gpu
  environment:
    # Not `auto`, which would run on the CPU if the GPU could not be used.
    RULEFUSE_DEVICE: cuda
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  api:
    <<: *gpu
    build: {target: serving-cuda}

  trainer:
    <<: *gpu
    build: {target: trainer-cuda}
