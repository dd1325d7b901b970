# Images, chosen with --target: proxy, serving, serving-cuda, trainer-cuda and trainer (the default).
# The libraries and Rulefuse are installed in separate stages, so a change to the code reinstalls no library.

FROM haproxy:3.2-alpine AS proxy
# Copied, not mounted: the proxy's user could not read a checkout that was made under umask 077.
COPY --chown=haproxy deploy/haproxy.cfg /usr/local/etc/haproxy/haproxy.cfg


FROM python:3.11-slim AS base
ENV VIRTUAL_ENV=/opt/rulefuse


FROM base AS tools
RUN pip install --no-cache-dir uv==0.14.0
# With 0, the build is much quicker and each start is slower.
ARG BYTECODE=1
ENV UV_COMPILE_BYTECODE=$BYTECODE UV_NO_CACHE=1
WORKDIR /src
COPY pyproject.toml ./
RUN uv venv /opt/rulefuse


FROM tools AS package
COPY README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY models models
COPY rules rules
RUN uv build --wheel
RUN uv pip install --no-deps dist/*.whl


FROM tools AS serving-libraries
RUN uv pip install -r pyproject.toml

FROM serving-libraries AS serving-cuda-libraries
# The CPU and GPU wheels write the same files, so one must go before the other comes.
RUN uv pip uninstall onnxruntime && uv pip install "onnxruntime-gpu==1.32.*"
# CUDA 13 and cuDNN; only the driver comes from the host. The wheel links to cuBLAS, but its extras omit that.
RUN uv pip install "onnxruntime-gpu[cuda,cudnn]" "nvidia-cublas==13.*"

FROM serving-libraries AS trainer-libraries
# Without --torch-backend, torch for Linux comes with several GB of CUDA.
ARG TORCH_SOURCE="--torch-backend cpu"
RUN uv pip install $TORCH_SOURCE torch==2.13.0
RUN uv pip install -r pyproject.toml --extra train

FROM serving-libraries AS trainer-cuda-libraries
RUN uv pip install --torch-backend cu130 torch==2.13.0
RUN uv pip install -r pyproject.toml --extra train


FROM base AS runtime
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home rulefuse && install -d -o rulefuse -m 700 /data /cache
USER 10001
ENV PATH=/opt/rulefuse/bin:$PATH RULEFUSE_DATA_DIR=/data HF_HOME=/cache
EXPOSE 8000
CMD ["rulefuse", "serve", "--host", "0.0.0.0", "--port", "8000"]

FROM runtime AS serving
COPY --from=serving-libraries /opt/rulefuse /opt/rulefuse
COPY --from=package /opt/rulefuse /opt/rulefuse

FROM runtime AS serving-cuda
COPY --from=serving-cuda-libraries /opt/rulefuse /opt/rulefuse
COPY --from=package /opt/rulefuse /opt/rulefuse

FROM runtime AS trainer-cuda
# Else torch builds some GPU kernels at run time, with a C compiler that this image lacks.
ENV TORCH_DISABLE_NATIVE_JIT=1
COPY --from=trainer-cuda-libraries /opt/rulefuse /opt/rulefuse
COPY --from=package /opt/rulefuse /opt/rulefuse

FROM runtime AS trainer
COPY --from=trainer-libraries /opt/rulefuse /opt/rulefuse
COPY --from=package /opt/rulefuse /opt/rulefuse
