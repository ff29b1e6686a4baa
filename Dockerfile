FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY handraise handraise
RUN python -m venv /opt/handraise && /opt/handraise/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home handraise
COPY --from=build /opt/handraise /opt/handraise
ENV PATH=/opt/handraise/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HANDRAISE_DATA=/home/handraise/data
USER 10001
# Mount or copy handraise.toml here, with the modules that it names.
WORKDIR /project
EXPOSE 8642
ENTRYPOINT ["handraise"]
CMD ["serve", "--host", "0.0.0.0"]
