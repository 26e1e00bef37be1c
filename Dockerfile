# Serves the bundle that is mounted at /model. Python 3.11 is the last that has the face detector as a package.
FROM python:3.11-slim
WORKDIR /src
COPY requirements-serve.txt constraints.txt ./
RUN pip install --no-cache-dir --requirement requirements-serve.txt --constraint constraints.txt
COPY . .
RUN pip install --no-cache-dir --no-deps .
USER nobody
WORKDIR /
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
CMD ["padflow", "serve", "/model", "--host", "0.0.0.0"]
