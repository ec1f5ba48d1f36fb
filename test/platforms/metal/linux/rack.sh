#!/bin/bash
cat /etc/hybrid-k8s/rack
