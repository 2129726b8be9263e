"""Formula -> terms -> learned encoding -> row blocks."""
