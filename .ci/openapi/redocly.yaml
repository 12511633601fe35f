# The strict set makes every warning an error.
extends: [recommended-strict]
rules:
  info-license: off # Casa's guide names no licence for the API.
