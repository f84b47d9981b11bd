web: HOST=0.0.0.0 dibs serve
