# The chart as it was before the hook. Your own last release can take its place.
apiVersion: v2
name: before
version: 0.0.1
