web: HOST=0.0.0.0 dibs serve --only web
worker: dibs serve --only worker
