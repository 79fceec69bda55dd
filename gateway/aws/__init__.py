"""Threadline on AWS Lambda, behind API Gateway and SQS."""
